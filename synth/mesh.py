"""Triangle meshes, as both renderers take them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.arrays import Array, unit


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array
    faces: Array
    normals: Array
    """One unit shading normal a vertex."""

    @classmethod
    def smooth(cls, vertices: Array, faces: Array) -> Self:
        """A mesh whose normals are the area-weighted means of the faces around each vertex."""
        corners = vertices[faces]
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        sums = [np.bincount(faces.ravel(), part.repeat(3), len(vertices)) for part in areas.T]
        return cls(vertices, faces, unit(np.stack(sums, axis=1)))

    def placed(self, rotation: Array, scale: float, offset: Array) -> Self:
        """The mesh turned, scaled and moved, in the renderers' single precision."""
        return replace(
            self,
            vertices=(self.vertices @ rotation.T * scale + offset).astype(np.float32),
            faces=self.faces.astype(np.int32),
            normals=(self.normals @ rotation.T).astype(np.float32),
        )


def grid_faces(rows: int, columns: int) -> Array:
    """Triangles over a grid of vertices whose columns wrap around, as on a lathe."""
    here = np.arange(rows * columns).reshape(rows, columns)
    right = np.roll(here, -1, axis=1)
    quads = np.stack([here[:-1], right[:-1], right[1:], here[1:]], axis=-1).reshape(-1, 4)
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
