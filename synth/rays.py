"""Ray casting against one mesh, with Embree."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from ..core.arrays import Array, chunks, dot, unit
from ..core.lights import Lights
from .mesh import Mesh

_CLEARANCE = 2e-6
"""How far rays start above a surface, as a share of the mesh's size."""
_GRAZING_COSINE = 0.1
"""Below this, shadow rays start from the curved surface. It is Cycles' default."""


@dataclass(frozen=True, eq=False)
class Hits:
    """P surface points. Both normals are turned towards the side that was hit."""

    points: Array
    normals: Array
    face_normals: Array
    bulges: Array
    """How far above each point lies the curved surface that the shading normals describe."""

    def __len__(self) -> int:
        return len(self.points)

    def take(self, indices: Array | slice) -> Self:
        return type(self)(*(values[indices] for values in vars(self).values()))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


class Tracer:
    def __init__(self, mesh: Mesh) -> None:
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        self.mesh, self.centre, self.size = mesh, (low + high) / 2, float((high - low).max())
        self._scene = EmbreeScene(robust=True)
        # Single precision is finest around zero.
        TriangleMesh(self._scene, mesh.vertices - self.centre, mesh.faces)

    def cast(self, origins: Array, directions: Array) -> tuple[Array, Hits]:
        """The indices of the rays that hit, and what they hit."""
        return self._cast(origins - self.centre, directions)

    def cast_from(self, surface: Hits, directions: Array) -> tuple[Array, Hits]:
        """Cast (P, K, 3) rays from a surface; the indices count through P times K."""
        origins = self._starts(surface).repeat(directions.shape[1], axis=0)
        # Shading normals let some rays start into the surface; send those along it instead.
        below = np.minimum(directions @ surface.face_normals[..., None], 0)
        return self._cast(origins, (directions - 2 * below * surface.face_normals[:, None]))

    def lit(self, surface: Hits, lights: Lights) -> Array:
        """(P, N) booleans: whether each light reaches each point."""
        lit = np.empty((len(surface), len(lights)), bool)
        for part in chunks(*lit.shape):
            directions, _ = lights.arriving_at(surface.points[part])
            lit[part] = self._unblocked(surface.take(part), directions, lights.positions_m)
        return lit

    def _unblocked(self, surface: Hits, directions: Array, positions: Array | None) -> Array:
        directions = np.broadcast_to(directions, (len(surface), *directions.shape[-2:]))
        cosines = (directions @ surface.normals[..., None])[..., 0]
        face_cosines = (directions @ surface.face_normals[..., None])[..., 0]
        lit = cosines > 0
        points, lights = np.nonzero(lit)
        origins = self._starts(surface)[points]

        # A flat triangle shadows its neighbours where the smooth surface would not.
        smooth, flat = cosines[lit] / _GRAZING_COSINE, face_cosines[lit] / _GRAZING_COSINE
        lift = np.clip(np.where(smooth < 1, 2 - flat - smooth, 1 - flat), 0, 1)
        grazing = np.flatnonzero(lift)
        curved = surface.normals * surface.bulges[:, None]
        origins[grazing] += curved[points[grazing]] * lift[grazing, None]

        reach = {}
        if positions is not None:
            reach["dists"] = np.linalg.norm(positions[lights] - surface.points[points], axis=1)
        if len(points):
            lit[points, lights] = (
                self._scene.run(origins, directions[lit], query="OCCLUDED", **reach) < 0
            )
        return lit

    def _starts(self, surface: Hits) -> Array:
        return surface.points - self.centre + surface.face_normals * (_CLEARANCE * self.size)

    def _cast(self, origins: Array, directions: Array) -> tuple[Array, Hits]:
        directions = directions.reshape(-1, 3).astype(np.float32, copy=False)
        found = self._scene.run(origins, directions, output=True)
        rays = np.flatnonzero(found["primID"] >= 0)
        u, v = found["u"][rays], found["v"][rays]
        weights = np.stack([1 - u - v, u, v], axis=1)[:, None]
        faces = self.mesh.faces[found["primID"][rays]]
        corners, corner_normals = self.mesh.vertices[faces], self.mesh.normals[faces]
        points = (weights @ corners)[:, 0]
        face_normals = unit(found["Ng"][rays])
        side = np.where(dot(face_normals, directions[rays]) > 0, -1, 1).astype(np.float32)
        # Half of Phong tessellation's offset is exact on a sphere.
        bulges = dot(weights[:, 0], dot(corners - points[:, None], corner_normals)) * side / 2
        normals = unit((weights @ corner_normals)[:, 0]) * side[:, None]
        return rays, Hits(points, normals, face_normals * side[:, None], np.maximum(bulges, 0))
