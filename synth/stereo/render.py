"""One photometric-stereo sample, from its recipe, seed and index."""

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array, scatter
from ...core.errors import UnshadeError
from ...core.sample import Sample
from ..plan import Plan
from .materials import ALBEDO, COLUMNS
from .recipe import SensorRecipe, StereoRecipe
from .scene import draw_scene, stream


def render(recipe: StereoRecipe, plan: Plan, seed: int, index: int) -> Sample:
    if recipe.quality == "reference":
        from .reference import trace
    else:
        from .fast import trace

    scene = draw_scene(recipe, plan, seed, index)
    traced = trace(scene, recipe)
    mask, surface, images = traced.mask, traced.surface, traced.direct
    if not mask.any():
        raise UnshadeError("the shape covers no pixel: raise the size or the shape's fill")
    images += traced.indirect
    _expose(images, recipe.sensor, stream("sensor", seed, index))

    depth = scatter(-surface.points[:, 2:], mask)
    layers = {
        "mask": mask[..., None].astype(np.float32),
        "normal": scatter(surface.normals, mask),
        "depth": depth,
        "distance": scene.camera.distance(depth),
        "albedo": scatter(surface.parameters[:, ALBEDO], mask),
    }
    for name, column in COLUMNS.items():
        layers[name] = scatter(surface.parameters[:, [column]], mask)
    stacks = {"images": images, "indirect": traced.indirect, "shadow": ~traced.lit[..., None]}
    for name, values in stacks.items():
        if name in plan.layers:
            layers[name] = np.moveaxis(scatter(values, mask), 2, 0)
    chosen = {name: layers[name] for name in plan.layers}
    return Sample(chosen, scene.camera, scene.lights, scene.record)


def _expose(values: Array, sensor: SensorRecipe, rng: Generator) -> None:
    """Add the sensor's faults, in place."""
    if sensor.read_noise or sensor.shot_noise:
        deviation = np.sqrt(sensor.read_noise**2 + sensor.shot_noise**2 * values)
        values += deviation * rng.standard_normal(values.shape, np.float32)
    values.clip(0, 1 if sensor.clip or sensor.bits else None, out=values)
    if sensor.bits:
        top = 2**sensor.bits - 1
        np.divide(np.rint(values * top), top, out=values)
