"""Blender meshes from arrays."""

import bpy
import numpy as np

from ..arrays import Array


def new_mesh(name: str, vertices: Array, faces: Array) -> bpy.types.Mesh:
    """A mesh from (V, 3) points and (F, K) indices, all faces having K corners."""
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(vertices))
    mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
    mesh.loops.add(faces.size)
    mesh.loops.foreach_set("vertex_index", faces.astype(np.int32).ravel())
    mesh.polygons.add(len(faces))
    starts = np.arange(0, faces.size, faces.shape[1], dtype=np.int32)
    mesh.polygons.foreach_set("loop_start", starts)
    mesh.update(calc_edges=True)
    return mesh
