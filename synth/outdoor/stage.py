"""Setting Blender's scene: a town or the user's file, with no light of its own."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.blender.versions import node_tree
from ...core.camera import Camera
from ...core.errors import UnshadeError
from .. import cycles
from ..mesh import Mesh

_EMISSION_SOCKETS = {"EMISSION": "Strength", "BSDF_PRINCIPLED": "Emission Strength"}


def set_town(mesh: Mesh, paint: Array, camera: Camera, is_glossy: bool) -> None:
    cycles.clear_scene()
    lens = cycles.add_camera(camera).data
    lens.clip_start, lens.clip_end = 0.1, 1e4
    data, material = cycles.add_mesh(mesh).data, bpy.data.materials.new("paint")
    data.materials.append(material)
    tree = node_tree(material)

    def node(kind: str, *inputs: Any, **settings: Any) -> Any:
        added = tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(added, name, value)
        for socket, value in zip(added.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, socket)
            else:
                socket.default_value = value
        return added

    def attribute(name: str, values: Array) -> Any:
        stored = data.attributes.new(name, "FLOAT_VECTOR", "POINT").data
        stored.foreach_set("vector", np.broadcast_to(values, (len(paint), 3)).astype("f").ravel())
        return node("Attribute", attribute_name=name).outputs["Vector"]

    noise = node("TexNoise", node("NewGeometry").outputs["Position"])
    for name, value in {"Scale": 0.35, "Detail": 3, "Roughness": 0.8}.items():
        noise.inputs[name].default_value = value
    swing = paint[:, :3] * paint[:, 3:4]
    ends = attribute("range", 2 * swing), noise.outputs[0], attribute("dark", paint[:, :3] - swing)
    colour = node("VectorMath", *ends, operation="MULTIPLY_ADD").outputs[0]
    surface = node("BsdfDiffuse", colour).outputs[0]
    if is_glossy:
        shine = node("BsdfAnisotropic", (1, 1, 1, 1), 0.4).outputs[0]
        surface = node("MixShader", attribute("gloss", paint[:, 4:]), surface, shine).outputs[0]
    tree.links.new(surface, tree.nodes["Material Output"].inputs["Surface"])


def set_blend(path: Path, size: tuple[int, int]) -> None:
    """The file's scene at its saved frame, with its lamps, glowing surfaces and world off."""
    cycles.open_blend(path, size)
    for lamp in [thing for thing in bpy.data.objects if thing.type == "LIGHT"]:
        bpy.data.objects.remove(lamp)
    trees = [material.node_tree for material in bpy.data.materials if material.node_tree]
    for tree in [*trees, *bpy.data.node_groups]:
        for glow in [node for node in tree.nodes if node.type in _EMISSION_SOCKETS]:
            strength = glow.inputs[_EMISSION_SOCKETS[glow.type]]
            for link in strength.links:
                tree.links.remove(link)
            strength.default_value = 0
            tree.animation_data_clear()
    if bpy.context.scene.camera.data.type not in ("PERSP", "ORTHO"):
        raise UnshadeError(f"{path} has a panoramic camera: use a perspective or orthographic one")
