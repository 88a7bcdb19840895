"""Ray casting against one mesh, with Embree."""

from collections.abc import Sequence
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
class _Columns:
    """Arrays of one length."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def take(self, indices: Array | slice) -> Self:
        return type(self)(*(values[indices] for values in vars(self).values()))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Impacts(_Columns):
    """Where rays ended: only what is cheap to know, as most are never shaded."""

    rays: Array
    triangles: Array
    u: Array
    v: Array
    lengths: Array
    shares: Array
    """The position in the mesh's bounding cube, from 0 to 1 along each axis."""
    facing: Array
    """The triangle's normal, of any length, turned towards the side that was hit."""


@dataclass(frozen=True, eq=False)
class Hits(_Columns):
    """Surface points, ready to shade. Both normals are turned towards the side that was hit."""

    points: Array
    normals: Array
    face_normals: Array
    bulges: Array
    """How far above each point lies the curved surface that the shading normals describe."""


class Tracer:
    def __init__(self, mesh: Mesh) -> None:
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        self.mesh, self.centre, self.size = mesh, (low + high) / 2, float((high - low).max())
        self._scene = EmbreeScene(robust=True)
        # Single precision is finest around zero.
        TriangleMesh(self._scene, mesh.vertices - self.centre, mesh.faces)

    def cast(self, origins: Array, directions: Array) -> Impacts:
        return self._cast(origins - self.centre, directions)

    def cast_from(self, surface: Hits, directions: Array) -> Impacts:
        """Cast (P, K, 3) rays from a surface, and number them through P times K."""
        # Shading normals let some rays start into the surface. Like Cycles, drop those.
        leaving = np.flatnonzero(directions @ surface.face_normals[..., None] > 0)
        origins = self._starts(surface).take(leaving // directions.shape[1], axis=0)
        impacts = self._cast(origins, directions.reshape(-1, 3).take(leaving, axis=0))
        impacts.rays[:] = leaving[impacts.rays]
        return impacts

    def resolve(self, impacts: Impacts) -> Hits:
        weights = np.stack([1 - impacts.u - impacts.v, impacts.u, impacts.v], axis=1)[:, None]
        faces = self.mesh.faces[impacts.triangles]
        corners, corner_normals = self.mesh.vertices[faces], self.mesh.normals[faces]
        winding = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        corner_normals[dot(winding, impacts.facing) < 0] *= -1
        points = (weights @ corners)[:, 0]

        # Rise to the parabola that is exact on a sphere or, on a saddle, to the lowest plane that
        # is square to a corner's normal and clears the whole triangle.
        heights = (corners - points[:, None]) @ corner_normals.swapaxes(1, 2)
        parabola = dot(weights[:, 0], heights.diagonal(axis1=1, axis2=2)) / 2
        bulges = np.maximum(parabola, heights.max(axis=1).min(axis=1).clip(0))
        return Hits(points, unit((weights @ corner_normals)[:, 0]), unit(impacts.facing), bulges)

    def lit(self, surface: Hits, lights: Lights) -> Array:
        """(P, N) booleans: whether each light reaches each point."""
        lit = np.empty((len(surface), len(lights)), bool)
        for part in chunks(*lit.shape):
            lit[part] = self._unblocked(surface.take(part), lights)
        return lit

    def _unblocked(self, surface: Hits, lights: Lights) -> Array:
        directions, _ = lights.arriving_at(surface.points)
        directions = np.broadcast_to(directions, (len(surface), len(lights), 3))
        cosines = (directions @ surface.normals[..., None])[..., 0]
        lit = cosines > 0
        points, lamps = np.nonzero(lit)
        origins, directions = self._starts(surface).take(points, axis=0), directions[lit]

        # A flat triangle shadows its neighbours where the smooth surface would not.
        smooth = cosines[lit] / _GRAZING_COSINE
        flat = dot(directions, surface.face_normals.take(points, axis=0)) / _GRAZING_COSINE
        lift = np.clip(np.where(smooth < 1, 2 - flat - smooth, 1 - flat), 0, 1)
        grazing = np.flatnonzero(lift)
        curved = surface.normals * surface.bulges[:, None]
        origins[grazing] += curved[points[grazing]] * lift[grazing, None]

        reach = {}
        if lights.positions_m is not None:
            offsets = lights.positions_m[lamps] - surface.points[points]
            reach["dists"] = np.linalg.norm(offsets, axis=1)
        lit[points, lamps] = self._scene.run(origins, directions, query="OCCLUDED", **reach) < 0
        return lit

    def _starts(self, surface: Hits) -> Array:
        return surface.points - self.centre + surface.face_normals * (_CLEARANCE * self.size)

    def _cast(self, origins: Array, directions: Array) -> Impacts:
        found = self._scene.run(origins, directions, output=True)
        rays = np.flatnonzero(found["primID"] >= 0)
        triangles, u, v, lengths, facing, origins, directions = (
            values.take(rays, axis=0)
            for values in (*map(found.get, ("primID", "u", "v", "tfar", "Ng")), origins, directions)
        )
        shares = (origins + directions * lengths[:, None]) / self.size + 0.5
        facing *= np.copysign(1, -dot(facing, directions))[:, None]
        return Impacts(rays, triangles, u, v, lengths, shares, facing)
