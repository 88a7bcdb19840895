"""Fast quality: one shadow ray a pixel and light, and bounce rays that all the lights share."""

import numpy as np

from ..rays import Tracer
from .bounces import bounced_light
from .direct import direct_light
from .recipe import StereoRecipe
from .scene import Scene, Surface, Traced


def trace(scene: Scene, recipe: StereoRecipe) -> Traced:
    camera, lights, tracer = scene.camera, scene.lights, Tracer(scene.mesh)
    views = camera.view_directions().reshape(-1, 3)
    impacts = tracer.cast(camera.points(0.0).reshape(-1, 3), -views)
    pixels, hits = impacts.rays, tracer.resolve(impacts)
    mask = np.zeros((camera.height, camera.width), bool)
    mask.flat[pixels] = True
    parameters = scene.material.parameters(hits.points)
    surface = Surface(hits.points, hits.normals, views[pixels], parameters)

    lit = tracer.lit(hits, lights)
    direct = direct_light(scene.material, surface, lights, lit)
    indirect = bounced_light(scene, tracer, mask, surface, hits, recipe.bounces)
    return Traced(mask, surface, lit, direct, indirect)
