"""One outdoor day, from its recipe, seed and index."""

from dataclasses import replace

import bpy
import numpy as np

from ...core.errors import UnshadeError
from ...core.lights import Lights
from ...core.sample import Sample
from ...core.sun import from_compass
from .. import cycles
from ..plan import Plan
from . import daylight, stage
from .day import draw_day, uniform_colours
from .recipe import OutdoorRecipe, draw
from .smoothing import Smoother
from .town import draw_camera, draw_town

_SKY_BASIS_SAMPLES = 8


def render(recipe: OutdoorRecipe, plan: Plan, seed: int, index: int) -> Sample:
    day_rng, air_rng, camera_rng, town_rng = np.random.default_rng([index, seed]).spawn(4)
    day, north_deg = draw_day(recipe.day, day_rng, index), 0.0
    if recipe.scene.blend:
        stage.set_blend(recipe.scene.blend, recipe.size)
        north_deg = recipe.scene.north_deg
    else:
        camera = draw_camera(recipe.camera, recipe.size, camera_rng)
        town = draw_town(recipe.scene, camera, town_rng)
        stage.set_town(*town, camera, recipe.scene.finish == "glossy")
    settings = bpy.context.scene.cycles
    settings.max_bounces = settings.diffuse_bounces = settings.glossy_bounces = recipe.bounces
    settings.caustics_reflective = settings.caustics_refractive = False

    camera, layers = cycles.render_geometry()
    mask = layers["mask"]
    if not mask.any():
        raise UnshadeError("the camera sees nothing but sky")
    # The record's world has north along y, wherever the scene has it.
    scene_axes = np.eye(4)
    scene_axes[:2, :3] = from_compass(np.array([north_deg + 90, north_deg]), 0)
    camera = replace(camera, world_from_camera=scene_axes @ camera.world_from_camera)
    suns = day.suns @ scene_axes[:3, :3]

    # A town's gloss is blurred anyway, but the user's scene may hold a mirror.
    lobes = ["Diffuse"] if recipe.scene.blend else ["Diffuse", "Glossy"]
    smooth = dict.fromkeys(lobes, Smoother(camera, layers)) if recipe.smooth else {}
    sun_basis, lit = daylight.sun_bases(suns, recipe.samples, smooth)
    sky_basis, skylight = daylight.sky_basis(recipe.samples * _SKY_BASIS_SAMPLES)
    haze = draw(recipe.sky.haze, air_rng)
    if recipe.sky.model == "physical":
        skylit, sun_colours = daylight.physical_skies(suns, haze, recipe.samples, smooth, skylight)
        totals = [(x * mask).sum(axis=(-3, -2), dtype=float) for x in (skylit, sky_basis)]
        sky_colours = totals[0] / np.maximum(totals[1], 1e-9)
    else:
        sun_colours, sky_colours = uniform_colours(suns, haze, air_rng)
        sky_colours[:] = recipe.sky.colour or sky_colours
        skylit = sky_basis * sky_colours.astype(np.float32)[:, None, None]
    sun_colours[:] = recipe.sky.sun_colour or sun_colours

    lights = Lights.distant(camera.vectors_to_camera(day.suns), sun_colours)
    layers |= {
        "images": skylit + sun_basis * mask * lights.intensities[:, None, None],
        "sun_basis": sun_basis * mask,
        "sky_basis": sky_basis * mask,
        "shadow": ~lit * mask,
        "sky_mask": 1 - mask,
    }
    record = {
        "location": day.location,
        "times": [time.isoformat() for time in day.times],
        "sun_directions": day.suns,
        "sun_colours": sun_colours,
        "sky_colours": sky_colours,
        "sky": recipe.sky.model,
        "haze": haze,
    }
    return Sample({name: layers[name] for name in plan.layers}, camera, lights, record)
