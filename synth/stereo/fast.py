"""Fast quality: one shadow ray a pixel and light, and bounce rays that all the lights share."""

import numpy as np

from ...core.arrays import Array
from ..rays import Tracer
from .bounces import bounced_light
from .direct import direct_light
from .recipe import StereoRecipe
from .scene import Scene, Surface


def trace(scene: Scene, recipe: StereoRecipe) -> tuple[Surface, Array, Array, Array]:
    """The visible surface, and its (P, N) lit flags, (P, N, 3) direct and indirect light."""
    camera, lights, tracer = scene.camera, scene.lights, Tracer(scene.mesh)
    views = camera.view_directions().reshape(-1, 3)
    pixels, hits = tracer.cast(camera.points(0.0).reshape(-1, 3), -views)
    mask = np.zeros((camera.height, camera.width), bool)
    mask.flat[pixels] = True
    parameters = scene.material.parameters(hits.points)
    surface = Surface(mask, hits.points, hits.normals, views[pixels], parameters)

    lit = tracer.lit(hits, lights)
    direct = direct_light(scene.material, surface, lights, lit)
    return surface, lit, direct, bounced_light(scene, tracer, surface, hits, recipe.bounces)
