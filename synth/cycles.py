"""Rendering with Cycles, and reading its passes back as arrays.

These functions take over Blender's whole file, so they belong in a process of their own.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Array, unit
from ..core.blender.meshes import new_mesh
from ..core.blender.versions import pass_name, stored_cycles_settings, write_multilayer_exr
from ..core.camera import Camera
from ..core.errors import UnshadeError
from ..core.exr import read_exr
from .mesh import Mesh

_NO_DEPTH_M = 1e9
_POINT_FILTER_PX = 1e-5
_PASS_SWITCHES = {
    "Combined": "use_pass_combined",
    "Depth": "use_pass_z",
    "Normal": "use_pass_normal",
    "Diffuse Color": "use_pass_diffuse_color",
    "Diffuse Direct": "use_pass_diffuse_direct",
    "Diffuse Indirect": "use_pass_diffuse_indirect",
    "Glossy Color": "use_pass_glossy_color",
    "Glossy Direct": "use_pass_glossy_direct",
    "Glossy Indirect": "use_pass_glossy_indirect",
}
_CONTENTS = ("objects", "meshes", "materials", "lights", "cameras", "images", "worlds")
_IMPORTED = ("actions", "armatures", "collections", "node_groups", "textures")


def clear_scene() -> None:
    """Remove every data-block that a scene brings, which keeps memory flat over a long run."""
    bpy.data.batch_remove(
        [block for kind in _CONTENTS + _IMPORTED for block in getattr(bpy.data, kind)]
    )


def open_blend(path: Path, size: tuple[int, int]) -> None:
    """Open a user's file without running its scripts, set to give one sharp, whole picture."""
    scene = bpy.context.scene
    device, threads = scene.cycles.device, scene.render.threads
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise UnshadeError(f"Blender cannot open {path}: {error}") from None
    scene, layer = bpy.context.scene, bpy.context.view_layer
    if scene.camera is None or scene.camera.type != "CAMERA":
        raise UnshadeError(f"{path} has no camera: add one, and make it the scene's")
    scene.timeline_markers.clear()  # They can switch cameras.
    scene.animation_data_clear()
    scene.camera.data.dof.use_dof = False
    for other in scene.view_layers:
        other.use = other == layer
    layer.samples, layer.world_override, layer.use_sky = 0, None, True
    render = scene.render
    scene.cycles.device, render.threads_mode, render.threads = device, "FIXED", threads
    render.resolution_x, render.resolution_y, render.resolution_percentage = *size, 100
    render.pixel_aspect_x = render.pixel_aspect_y = 1
    for name in ("border", "freestyle", "motion_blur", "multiview", "single_layer"):
        setattr(render, f"use_{name}", False)
    render.film_transparent = False
    for name in ("film_exposure", "sample_clamp_direct", "time_limit", "use_fast_gi"):
        scene.cycles.property_unset(name)
    for name in ("use_pixel_jitter", "use_sample_subset"):
        if hasattr(scene.cycles, name):
            setattr(scene.cycles, name, False)


def use_device(device: str, threads: int) -> str:
    """Render on the CPU, on a named back end, or on any ``gpu``. Returns what was chosen."""
    bpy.context.scene.render.threads_mode, bpy.context.scene.render.threads = "FIXED", threads
    bpy.context.scene.cycles.device = "CPU"
    if device == "cpu":
        return "CPU"
    preferences = bpy.context.preferences.addons["cycles"].preferences
    built_in = [kind for kind, *_ in preferences.get_device_types(bpy.context) if kind != "NONE"]
    for back_end in built_in:
        if device not in ("gpu", back_end.lower()):
            continue
        found = [d for d in preferences.get_devices_for_type(back_end) if d.type == back_end]
        if found:
            preferences.compute_device_type = back_end
            for candidate in preferences.devices:
                candidate.use = candidate.type == back_end
            bpy.context.scene.cycles.device = "GPU"
            return f"{back_end}: {', '.join(candidate.name for candidate in found)}"
    raise UnshadeError(f"Cycles finds no {device} device on this machine: use --device cpu")


def add_object(name: str, data: Any) -> Any:
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def add_mesh(mesh: Mesh) -> Any:
    data = new_mesh("shape", mesh.vertices, mesh.faces)
    data.shade_smooth()
    normals = data.attributes.new("custom_normal", "FLOAT_VECTOR", "POINT")
    normals.data.foreach_set("vector", mesh.normals.astype(np.float32).ravel())
    return add_object("shape", data)


def add_camera(camera: Camera) -> Any:
    """Make ``camera``, which has square pixels, the scene's own."""
    data = bpy.data.cameras.new("camera")
    data.sensor_fit = "HORIZONTAL"
    data.clip_start = 1e-3
    if camera.focal_px is None:
        data.type, data.ortho_scale = "ORTHO", camera.pixel_size_m * camera.width
    else:
        data.lens = data.sensor_width * camera.focal_px[0] / camera.width
    data.shift_x = (camera.width / 2 - camera.centre_px[0]) / camera.width
    data.shift_y = (camera.centre_px[1] - camera.height / 2) / camera.width
    scene = bpy.context.scene
    scene.camera = add_object("camera", data)
    scene.camera.matrix_world = camera.world_from_camera.T.tolist()
    scene.render.resolution_x, scene.render.resolution_y = camera.width, camera.height
    scene.render.resolution_percentage = 100
    return scene.camera


def scene_camera() -> Camera:
    """The scene's camera as it stands now."""
    scene = bpy.context.scene
    width, height = scene.render.resolution_x, scene.render.resolution_y
    bpy.context.view_layer.update()
    # The frame's corners already account for sensor fit and shift.
    corners = np.array(scene.camera.data.view_frame(scene=scene))
    (left, bottom, depth), (right, top, _) = corners.min(axis=0), corners.max(axis=0)
    step = float(right - left) / width
    world_from_camera = np.array(scene.camera.matrix_world.normalized())
    principal = (float(-left / step), float(top * height / (top - bottom)))
    if scene.camera.data.type == "ORTHO":
        return Camera(width, height, None, step, principal, world_from_camera)
    focal = float(-depth / step)
    return Camera(width, height, (focal, focal), 1.0, principal, world_from_camera)


def render_passes(names: Iterable[str], samples: int, seed: int = 0) -> dict[str, Array]:
    """Render the scene point-sampled, unclamped and undenoised. Passes go by Blender 5's names."""
    scene, names = bpy.context.scene, list(names)
    scene.render.engine = "CYCLES"
    scene.render.use_persistent_data = True
    scene.render.use_compositing = scene.render.use_sequencer = False
    wanted = {
        "samples": samples,
        "seed": seed,
        "use_denoising": False,
        "use_adaptive_sampling": False,
        "pixel_filter_type": "BLACKMAN_HARRIS",
        "sample_clamp_indirect": 0,
        "light_sampling_threshold": 0,
    }
    switches = {switch: name in [*names, "Combined"] for name, switch in _PASS_SWITCHES.items()}
    for owner, values in ((scene.cycles, wanted), (bpy.context.view_layer, switches)):
        for name, value in values.items():
            setattr(owner, name, value)
    # Blender's narrowest filter, 0.01 pixels, still greys some pixels along shadow edges.
    stored_cycles_settings(scene)["filter_width"] = _POINT_FILTER_PX
    write_multilayer_exr(scene.render.image_settings)
    with tempfile.TemporaryDirectory(prefix="unshade-") as folder:
        scene.render.filepath = str(Path(folder, "passes.exr"))
        bpy.ops.render.render(write_still=True)
        planes = read_exr(Path(scene.render.filepath))
    return {name: _gather(planes, name) for name in names}


def render_geometry() -> tuple[Camera, dict[str, Array]]:
    """The camera, and the mask, depth, normal and diffuse albedo of each pixel's centre."""
    # With more than one sample Cycles averages normals across edges, but not depth.
    passes = render_passes(("Depth", "Normal", "Diffuse Color"), samples=1)
    camera = scene_camera()
    mask = (passes["Depth"] < _NO_DEPTH_M).astype(np.float32)
    return camera, {
        "mask": mask,
        "depth": passes["Depth"] * mask,
        "normal": unit(camera.vectors_to_camera(passes["Normal"])) * mask,
        "albedo": passes["Diffuse Color"] * mask,
    }


def _gather(planes: dict[str, Array], name: str) -> Array:
    prefix = f"{bpy.context.view_layer.name}.{pass_name(name)}."
    found = [planes[prefix + axis] for axis in "RGBXYZ" if prefix + axis in planes]
    if not found:
        raise UnshadeError(f"Cycles wrote no {name} pass")
    return np.stack(found, axis=-1)
