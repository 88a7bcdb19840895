"""A .blend that shows results on lit planes. It replaces Blender's file, so it runs as a process:

``python -m unshade.core.blender.showcase FILE.blend JSON``, where JSON maps names to ``Maps``.
"""

import json
import math
import sys

import bpy

from ..maps import Maps
from .textures import PLANE_SIZE, add_textured_plane

_SPACING = 1.1 * PLANE_SIZE


def save_showcase(path: str, results: dict[str, Maps]) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    for index, (name, maps) in enumerate(results.items()):
        plane = add_textured_plane(name, maps, scene.collection)
        plane.location.x = _SPACING * (index - (len(results) - 1) / 2)
    bpy.ops.object.light_add(type="SUN", location=(-2, 2, 3), rotation=(-0.5, -0.6, 0))
    bpy.context.object.data.energy = math.pi
    bpy.ops.object.camera_add(location=(0, 0, 2.2 * _SPACING * len(results)))
    scene.camera, scene.render.engine = bpy.context.object, "CYCLES"
    for area in (area for screen in bpy.data.screens for area in screen.areas):
        if area.type == "VIEW_3D":
            area.spaces.active.shading.type = "MATERIAL"
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=True)


if __name__ == "__main__":
    save_showcase(sys.argv[1], {k: Maps.from_record(v) for k, v in json.loads(sys.argv[2]).items()})
