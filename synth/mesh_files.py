"""Users' mesh files. Only the shape is read."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import trimesh

from ..core.errors import UnshadeError, explain
from .mesh import Mesh

MAX_TRIANGLES = 20_000_000
_CREASE_DEG = 50


@lru_cache(maxsize=4)
def read_mesh(path: Path) -> Mesh:
    """All the file's objects as one mesh, y up, smooth except across creases."""
    try:
        loaded = _read_fbx(path) if path.suffix.lower() == ".fbx" else _read_with_trimesh(path)
    except Exception as error:  # Each format's parser has its own ways to fail.
        raise UnshadeError(f"{path} is not a readable mesh: {explain(error)}") from None
    if len(loaded.faces) > MAX_TRIANGLES:
        raise UnshadeError(f"{path} is over the limit of {MAX_TRIANGLES:,} triangles")
    if not len(loaded.faces) or not loaded.area > 0:
        raise UnshadeError(f"{path} holds no surface")
    # Unit size first, because vertices are merged at a fixed number of digits.
    centred = (loaded.vertices - loaded.bounds.mean(axis=0)) / loaded.scale
    welded = trimesh.Trimesh(centred, loaded.faces)
    welded.update_faces(welded.nondegenerate_faces())
    split = trimesh.graph.smooth_shade(welded, np.radians(_CREASE_DEG), facet_minarea=None)
    return Mesh.smooth(np.asarray(split.vertices), np.asarray(split.faces))


def _read_with_trimesh(path: Path) -> trimesh.Trimesh:
    return trimesh.load_mesh(path, skip_materials=True, process=False)


def _read_fbx(path: Path) -> trimesh.Trimesh:
    import bpy

    from .cycles import clear_scene

    clear_scene()
    bpy.ops.wm.fbx_import(filepath=str(path))
    graph, parts = bpy.context.evaluated_depsgraph_get(), []
    for source in sorted(bpy.context.scene.objects, key=lambda source: source.name):
        if source.type != "MESH":
            continue
        data = source.evaluated_get(graph).data
        vertices = np.empty((len(data.vertices), 3), np.float32)
        faces = np.empty((len(data.loop_triangles), 3), np.int32)
        data.vertices.foreach_get("co", vertices.ravel())
        data.loop_triangles.foreach_get("vertices", faces.ravel())
        part = trimesh.Trimesh(vertices, faces, process=False)
        parts.append(part.apply_transform(np.array(source.matrix_world)))
    clear_scene()
    y_up = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))
    return trimesh.util.concatenate(parts).apply_transform(y_up)
