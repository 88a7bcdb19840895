"""Reference quality: Cycles path-traces the scene once for each light."""

from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.blender.versions import node_tree
from ...core.lights import Lights
from .. import cycles
from .materials import ALBEDO, COLUMNS, Material
from .recipe import StereoRecipe
from .scene import Scene, Surface, Traced

_DIFFUSE = ("Diffuse Color", "Diffuse Direct", "Diffuse Indirect")
_GLOSSY = ("Glossy Color", "Glossy Direct", "Glossy Indirect")
_PRINCIPLED_INPUTS = {
    "Metallic": "metallic",
    "Roughness": "roughness",
    "Specular IOR Level": "specular",
}


def trace(scene: Scene, recipe: StereoRecipe) -> Traced:
    lamp = build(scene, recipe.bounces)
    _, geometry = cycles.render_geometry()
    mask = geometry["mask"][..., 0] > 0
    points = scene.camera.points(geometry["depth"])[mask]
    views, parameters = scene.camera.view_directions()[mask], scene.material.parameters(points)
    surface = Surface(points, geometry["normal"][mask], views, parameters)

    matte = scene.material.model == "lambert"
    lit = np.empty((len(points), len(scene.lights)), bool)
    direct, indirect = np.empty((2, *lit.shape, 3), np.float32)
    for index in range(len(scene.lights)):
        aim(lamp, scene.lights, index)
        rendered = cycles.render_passes(
            _DIFFUSE + (() if matte else _GLOSSY), recipe.samples, index
        )
        passes = {name: values[mask] for name, values in rendered.items()}
        lit[:, index] = (passes["Diffuse Direct"] + passes.get("Glossy Direct", 0)).any(axis=1)
        if matte:
            # Cycles knows the albedo only at the vertices, but keeps it out of these two passes.
            direct[:, index] = parameters[:, ALBEDO] * passes["Diffuse Direct"]
            indirect[:, index] = parameters[:, ALBEDO] * passes["Diffuse Indirect"]
        else:
            indirect[:, index] = sum(passes[c] * passes[i] for c, _, i in (_DIFFUSE, _GLOSSY))
    if not matte:
        from .direct import direct_light

        direct = direct_light(scene.material, surface, scene.lights, lit)
    return Traced(mask, surface, lit, direct, indirect)


def build(scene: Scene, bounces: int) -> Any:
    """Replace Blender's scene with this one, and return its single lamp."""
    cycles.clear_scene()
    settings = bpy.context.scene.cycles
    settings.max_bounces = settings.diffuse_bounces = settings.glossy_bounces = bounces
    cycles.add_camera(scene.camera)
    _add_material(cycles.add_mesh(scene.mesh).data, scene.material, scene.mesh.vertices)
    near = scene.lights.positions_m is not None
    lamp = cycles.add_object("lamp", bpy.data.lights.new("lamp", "POINT" if near else "SUN"))
    lamp.rotation_mode = "QUATERNION"
    if near:
        lamp.data.shadow_soft_size = 0
        _add_falloff(node_tree(lamp.data))
    else:
        lamp.data.angle = 0
    return lamp


def aim(lamp: Any, lights: Lights, index: int) -> None:
    from mathutils import Vector

    peak = float(lights.intensities[index].max())
    lamp.data.color = lights.intensities[index] / peak
    if lights.positions_m is None:
        lamp.data.energy = np.pi * peak
        lamp.rotation_quaternion = Vector(lights.directions[index]).to_track_quat("Z", "Y")
        return
    lamp.data.energy = 4 * np.pi**2 * peak
    lamp.location = lights.positions_m[index]
    nodes = lamp.data.node_tree.nodes
    if lights.axes is not None and lights.falloff is not None:
        nodes["axis"].inputs[1].default_value = lights.axes[index]
        nodes["falloff"].inputs[1].default_value = lights.falloff[index]


def _add_falloff(tree: Any) -> None:
    """Strength follows a power of the cosine between the LED's axis and the ray."""
    geometry = tree.nodes.new("ShaderNodeNewGeometry")
    cosine, power = tree.nodes.new("ShaderNodeVectorMath"), tree.nodes.new("ShaderNodeMath")
    forward = tree.nodes.new("ShaderNodeClamp")
    cosine.name, cosine.operation = "axis", "DOT_PRODUCT"
    power.name, power.operation, power.inputs[1].default_value = "falloff", "POWER", 0
    tree.links.new(geometry.outputs["Incoming"], cosine.inputs[0])
    tree.links.new(cosine.outputs["Value"], forward.inputs["Value"])
    tree.links.new(forward.outputs[0], power.inputs[0])
    tree.links.new(power.outputs[0], tree.nodes["Emission"].inputs["Strength"])


def _add_material(data: Any, material: Material, vertices: Array) -> None:
    added = bpy.data.materials.new("material")
    added.cycles.use_bump_map_correction = False
    data.materials.append(added)
    tree, parameters = node_tree(added), material.parameters(vertices)

    def feed(socket: Any, values: Array) -> None:
        attribute = data.attributes.new(socket.name, "FLOAT_VECTOR", "POINT")
        # A pass is divided by the colour, so a black channel would lose its light.
        triples = np.broadcast_to(np.maximum(values, 1e-4), (len(values), 3))
        attribute.data.foreach_set("vector", triples.ravel())
        node = tree.nodes.new("ShaderNodeAttribute")
        node.attribute_name = attribute.name
        tree.links.new(node.outputs["Vector"], socket)

    if material.model == "lambert":
        shader = tree.nodes.new("ShaderNodeBsdfDiffuse")
        tree.links.new(shader.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    else:
        shader = tree.nodes["Principled BSDF"]
        shader.distribution = "GGX"
        for socket, name in _PRINCIPLED_INPUTS.items():
            feed(shader.inputs[socket], parameters[:, [COLUMNS[name]]])
    feed(shader.inputs[0], parameters[:, ALBEDO])
