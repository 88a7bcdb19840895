"""Results as Principled materials, and a plane to show them on.

``add_textured_plane(name, write_maps(result, folder), collection)`` does it all.
"""

from collections.abc import Mapping

import bpy
import numpy as np

from ..maps import Maps
from .images import packed_images
from .meshes import new_mesh
from .versions import node_tree

PLANE_SIZE = 2.0
"""The plane's longer side, as for Blender's own."""

_GRID_CELLS = 256
_COLOUR_LAYERS = ("albedo", "corrected", "relit", "normalized")
"""The first of these that a result has is the base colour."""
_SOCKETS = {
    "metallic": "Metallic",
    "roughness": "Roughness",
    "mask": "Alpha",
    "specular": "Specular IOR Level",
}
_ROW = 290


def add_textured_plane(name: str, maps: Maps, collection: bpy.types.Collection) -> bpy.types.Object:
    """A new plane in the picture's shape that faces +z and wears the maps, at true relief."""
    images = packed_images(name, maps)
    size = np.array([maps.width, maps.height]) * PLANE_SIZE / max(maps.width, maps.height)
    if "height" in images:
        cells = np.ceil(size / PLANE_SIZE * min(_GRID_CELLS, max(maps.width, maps.height)))
        mesh = _grid(name, size, cells.astype(int))
        mesh.materials.append(new_material(name, images, size[0] / maps.width))
    else:
        mesh = _grid(name, size, np.array([1, 1]))
        mesh.materials.append(new_material(name, images))
    plane = bpy.data.objects.new(name, mesh)
    collection.objects.link(plane)
    return plane


def new_material(
    name: str, images: Mapping[str, bpy.types.Image], height_scale: float | None = None
) -> bpy.types.Material:
    """A material with each image that it has a use for wired in.

    ``height_scale`` is the width of a pixel on a plane whose axes are the picture's. Without
    it the height image is there but not connected, since a UV layout has no known scale.
    """
    material = bpy.data.materials.new(name)
    tree = node_tree(material)
    nodes, link = tree.nodes, tree.links.new
    nodes.clear()
    shader = nodes.new("ShaderNodeBsdfPrincipled")
    output = nodes.new("ShaderNodeOutputMaterial")
    output.location.x = 320
    link(shader.outputs["BSDF"], output.inputs["Surface"])
    textures: list[bpy.types.Node] = []

    def texture(layer: str) -> bpy.types.NodeSocket:
        node = nodes.new("ShaderNodeTexImage")
        node.name = node.label = layer
        node.image, node.extension = images[layer], "EXTEND"
        node.location = (-560, _ROW * (1 - len(textures)))
        textures.append(node)
        return node.outputs["Color"]

    def converter(kind: str, layer: str, socket: str) -> bpy.types.Node:
        node = nodes.new(kind)
        link(texture(layer), node.inputs[socket])
        node.location = (-240, textures[-1].location.y)
        return node

    if colour := next((layer for layer in _COLOUR_LAYERS if layer in images), None):
        link(texture(colour), shader.inputs["Base Color"])
    for layer, socket in _SOCKETS.items():
        if layer in images:
            link(texture(layer), shader.inputs[socket])
    if "specular" not in images and "roughness" not in images:
        # The albedo of a matte fit already holds all the light that the surface returned.
        shader.inputs[_SOCKETS["specular"]].default_value = 0
    if "normal" in images:
        normal_map = converter("ShaderNodeNormalMap", "normal", "Color")
        # A tangent-space map would add its slopes to those of the displaced surface.
        normal_map.space = "TANGENT" if height_scale is None else "OBJECT"
        link(normal_map.outputs["Normal"], shader.inputs["Normal"])
    if "height" in images:
        displacement = converter("ShaderNodeDisplacement", "height", "Height")
        displacement.inputs["Midlevel"].default_value = 0
        if height_scale is not None:
            displacement.inputs["Scale"].default_value = height_scale
            link(displacement.outputs["Displacement"], output.inputs["Displacement"])
            material.displacement_method = "DISPLACEMENT"
            material.max_vertex_displacement = PLANE_SIZE  # Or EEVEE culls it by its flat bounds.
    if textures:
        nodes.active = textures[0]  # The one that the Solid view and texture painting use.
    return material


def _grid(name: str, size: np.ndarray, cells: np.ndarray) -> bpy.types.Mesh:
    columns, rows = cells + 1
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), -1)
    uv = uv.reshape(-1, 2).astype(np.float32)
    first = np.arange(len(uv), dtype=np.int32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    corners = first + np.array([0, 1, columns + 1, columns])
    mesh = new_mesh(name, np.pad((uv - 0.5) * size, [(0, 0), (0, 1)]), corners)
    mesh.uv_layers.new().uv.foreach_set("vector", uv[corners].ravel())
    return mesh
