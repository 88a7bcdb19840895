"""Putting a finished result into the file, beside whatever is there."""

import json
from dataclasses import dataclass
from typing import Any, Self

import bpy

from ..core.blender.images import packed_images
from ..core.blender.textures import PLANE_SIZE, add_textured_plane, new_material
from ..core.errors import UnshadeError
from ..core.maps import Maps

_SPACING = 1.1 * PLANE_SIZE


@dataclass(frozen=True)
class Destination:
    """Where a result is to go. It holds ids, since an undo frees the data-blocks themselves."""

    target: str
    scene_uid: int
    object_uid: int | None

    @classmethod
    def chosen(cls, context: bpy.types.Context) -> Self:
        target, active = context.scene.unshade.target, context.view_layer.objects.active
        if target == "OBJECT":
            if active is None or active.type != "MESH":
                raise UnshadeError("Select a mesh, or send the result to a new plane")
            if not (active.is_editable and active.data.is_editable):
                raise UnshadeError(f"{active.name} is linked from another file: make it local")
            if not active.data.uv_layers:
                raise UnshadeError(f"{active.name} has no UV map: unwrap it first")
        return cls(target, context.scene.session_uid, active and active.session_uid)

    def receive(self, name: str, result: dict[str, Any]) -> str:
        """Add the result, and say what was added."""
        maps = Maps.from_record(result["maps"])
        added = self._place(name, maps)
        record = json.dumps(result["record"], indent=1, ensure_ascii=False)
        bpy.data.texts.new(f"{name} record").from_string(record)
        return f"{added}: {', '.join(dict.fromkeys(maps.layers.values()))}"

    def _place(self, name: str, maps: Maps) -> str:
        if self.target == "PLANE":
            scene = _find(bpy.data.scenes, self.scene_uid) or bpy.context.scene
            return f"Added the plane {_add_plane(name, maps, scene).name}"
        images = packed_images(name, maps)
        if self.target == "IMAGES":
            return "Added images"
        material = new_material(name, images)
        if (wearer := _find(bpy.data.objects, self.object_uid)) is None:
            material.use_fake_user = True
            return f"The object is gone, so nothing wears the new material {material.name}"
        replaced, wearer.active_material = wearer.active_material, material
        if replaced is not None and not replaced.users:
            replaced.use_fake_user = True
        return f"Gave {wearer.name} the material {material.name}"


def _find(blocks: Any, uid: int | None) -> Any:
    return next((block for block in blocks if block.session_uid == uid), None)


def _add_plane(name: str, maps: Maps, scene: bpy.types.Scene) -> bpy.types.Object:
    """At the 3D cursor, or in the first free place to its right."""
    location = scene.cursor.location.copy()
    taken = [other.matrix_world.translation for other in scene.objects if other.type == "MESH"]
    while any((location - place).length < PLANE_SIZE / 2 for place in taken):
        location.x += _SPACING
    plane = add_textured_plane(name, maps, scene.collection)
    plane.location = location
    if scene == bpy.context.scene:
        view_layer = bpy.context.view_layer
        view_layer.update()
        for other in list(view_layer.objects.selected):
            other.select_set(False)
        plane.select_set(True)
        view_layer.objects.active = plane
    return plane
