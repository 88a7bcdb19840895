"""The surface as triangles."""

from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from ....core.arrays import Array
from ....core.camera import Camera
from ....core.colour import quantise
from ....core.errors import UnshadeError
from ....core.files import atomic
from ....core.sample import Sample
from ..regions import bounding_box
from .height import depth_from_height
from .texture_maps import base_colour

_MOST_TEXELS_ACROSS = 8192


def write_mesh(result: Sample, path: Path, most_across: int) -> None:
    """PLY with vertex colours, or glTF with a texture. x is right, y up, z towards the camera."""
    mask = result.mask
    rows, columns = bounding_box(mask)
    step = -(-max(mask[rows, columns].shape) // most_across)
    grid = (slice(rows.start, rows.stop, step), slice(columns.start, columns.stop, step))
    faces = _triangles(mask[grid])
    if not len(faces):
        raise UnshadeError("the mask is too thin for a mesh: raise --mesh-size, or widen the mask")
    used, faces = np.unique(faces, return_inverse=True)
    row, column = np.divmod(used, mask[grid].shape[1])
    pixels = (rows.start + row * step, columns.start + column * step)
    mesh = trimesh.Trimesh(
        _points(result)[pixels],
        faces.reshape(-1, 3),
        vertex_normals=result.layers["normal"][pixels],
        process=False,
    )
    if "albedo" in result.layers:
        colour = quantise(base_colour(result.layers["albedo"], mask), 8)
        if path.suffix == ".ply":
            mesh.visual = trimesh.visual.ColorVisuals(mesh, vertex_colors=colour[pixels])
        else:
            mesh.visual = _textured(colour, *pixels)
    if path.suffix == ".gltf":
        parts = trimesh.exchange.gltf.export_gltf(
            mesh.scene(), include_normals=True, embed_buffers=True
        )
        data = parts["model.gltf"]
    elif path.suffix == ".glb":
        data = trimesh.exchange.gltf.export_glb(mesh.scene(), include_normals=True)
    else:
        data = trimesh.exchange.ply.export_ply(mesh, vertex_normal=True)
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def _points(result: Sample) -> Array:
    """In metres, or with the picture's longer side as the unit; the farthest point has z = 0."""
    mask, height = result.mask, result.layers["height"][..., 0]
    camera = result.camera or Camera(mask.shape[1], mask.shape[0], pixel_size_m=1 / max(mask.shape))
    pixel_size = result.record.get("pixel_size_m", 1 / max(mask.shape))
    distance = pixel_size * camera.focal_px[0] if camera.focal_px else 0.0
    points = camera.points(depth_from_height(height, mask, camera, distance)[..., None])
    points[..., 2] = height * pixel_size
    return points


def _triangles(mask: Array) -> Array:
    """Anticlockwise triangles of flat pixel indices: two for a full cell, one for three corners."""
    index = np.where(mask, np.arange(mask.size, dtype=np.int32).reshape(mask.shape), -1)
    cells = np.dstack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]])
    corners = (cells >= 0).sum(axis=2)
    full, cut = cells[corners == 4], cells[corners == 3]
    return np.concatenate([full[:, :3], full[:, [0, 2, 3]], cut[cut >= 0].reshape(-1, 3)])


def _textured(colour: Array, rows: Array, columns: Array) -> trimesh.visual.TextureVisuals:
    image = Image.fromarray(colour)
    uv = np.column_stack([(columns + 0.5) / image.width, 1 - (rows + 0.5) / image.height])
    image.thumbnail((_MOST_TEXELS_ACROSS, _MOST_TEXELS_ACROSS))
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=image, metallicFactor=0.0, roughnessFactor=1.0
    )
    return trimesh.visual.TextureVisuals(uv=uv, material=material)
