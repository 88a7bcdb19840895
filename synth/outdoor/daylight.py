"""The sun and the sky in Cycles, one at a time.

Cycles picks one light for each sample, so only a sun that shines alone is free of noise.
"""

from collections.abc import Callable, Mapping
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.blender.versions import node_tree, use_physical_sky
from ...core.sun import to_compass
from .. import cycles

_SKY_STRENGTH = 0.025
"""Brings Blender's sun to about 1 at noon."""
_DISC_MEAN = 0.8
"""The mean of Blender's limb-darkened sun, as a share of its centre."""
_BEYOND_EVERYTHING_M = 1e6
_PASSES = ["Combined"] + [
    f"{lobe} {part}" for lobe in ("Diffuse", "Glossy") for part in ("Color", "Direct", "Indirect")
]

Filter = Callable[[Array, Array], Array]
"""Smooths light among the pixels that a colour says receive it."""
Filters = Mapping[str, Filter]
"""By lobe: Diffuse or Glossy."""


def sun_bases(suns: Array, samples: int, filters: Filters) -> tuple[Array, Array]:
    """The scene under a white sun of strength 1 from each direction, and where that reaches."""
    bpy.context.scene.world = None
    lamp = cycles.add_object("sun", bpy.data.lights.new("sun", "SUN"))
    lamp.data.energy, lamp.data.angle = np.pi, 0
    bases, lit = [], []
    for index, sun in enumerate(suns):
        _turn_z_to(lamp, sun)
        passes = cycles.render_passes(_PASSES, samples, index)
        bases.append(_smoothed(passes, filters, ["Indirect"]))
        lit.append((passes["Diffuse Direct"] + passes["Glossy Direct"]).any(axis=2, keepdims=True))
    bpy.data.objects.remove(lamp)
    return np.array(bases), np.array(lit)


def sky_basis(samples: int) -> tuple[Array, Array]:
    """The scene under a white, uniform sky of strength 1, and the light that falls on it."""
    _new_world().inputs["Color"].default_value = (1, 1, 1, 1)
    passes = cycles.render_passes(_PASSES, samples)
    return passes["Combined"], passes["Diffuse Direct"] + passes["Diffuse Indirect"]


def physical_skies(
    suns: Array, haze: float, samples: int, filters: Filters, uniform_light: Array
) -> tuple[Array, Array]:
    """The scene under Blender's sky without its sun, and the (N, 3) colours of that sun.

    Smoothing would lose the dark of corners, so that is taken from the light of a uniform sky.
    """
    if smooth := filters.get("Diffuse"):
        detail = uniform_light / (smooth(uniform_light, uniform_light) + 1e-6)
        filters = {**filters, "Diffuse": lambda light, colour: smooth(light, colour) * detail}
    background = _new_world()
    background.inputs["Strength"].default_value = _SKY_STRENGTH
    tree = background.id_data
    sky = tree.nodes.new("ShaderNodeTexSky")
    use_physical_sky(sky, haze)
    tree.links.new(sky.outputs[0], background.inputs["Color"])
    images, colours = [], []
    for index, sun in enumerate(suns):
        sky.sun_rotation, sky.sun_elevation = np.radians(to_compass(sun))
        sky.sun_disc = True
        colours.append(_radiance_towards(sun) * _DISC_MEAN * (sky.sun_size / 2) ** 2)
        sky.sun_disc = False
        passes = cycles.render_passes(_PASSES, samples, len(suns) + index)
        images.append(_smoothed(passes, filters, ["Direct", "Indirect"]))
    return np.array(images), np.array(colours)


def _smoothed(passes: dict[str, Array], filters: Filters, parts: list[str]) -> Array:
    """The render with some parts of its light smoothed, and its textures left sharp."""
    image = passes["Combined"]
    for lobe, smooth in filters.items():
        colour, light = passes[f"{lobe} Color"], np.sum([passes[f"{lobe} {p}"] for p in parts], 0)
        if colour.any():
            image = image + colour * (smooth(light, colour) - light)
    return np.maximum(image, 0)


def _new_world() -> Any:
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.cycles.sampling_method, world.cycles.sample_map_resolution = "MANUAL", 64
    return node_tree(world).nodes["Background"]


def _turn_z_to(thing: Any, direction: Array) -> None:
    from mathutils import Vector

    thing.rotation_euler = Vector(direction).to_track_quat("Z", "Y").to_euler()


def _radiance_towards(direction: Array) -> Array:
    """The world's colour through a telescope that sees past the scene."""
    scene, lens = bpy.context.scene, bpy.data.cameras.new("telescope")
    lens.sensor_width, lens.lens = 1, 2000
    lens.clip_start, lens.clip_end = _BEYOND_EVERYTHING_M, 2 * _BEYOND_EVERYTHING_M
    saved = scene.camera, scene.render.resolution_x, scene.render.resolution_y
    scene.camera = cycles.add_object("telescope", lens)
    _turn_z_to(scene.camera, -direction)
    scene.render.resolution_x = scene.render.resolution_y = 4
    radiance = cycles.render_passes(["Combined"], 1)["Combined"].mean(axis=(0, 1))
    scene.camera, scene.render.resolution_x, scene.render.resolution_y = saved
    bpy.data.cameras.remove(lens)
    return radiance
