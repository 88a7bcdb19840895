"""Virtual clay: a signed-distance grid that solids are added to and carved from."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from skimage.measure import marching_cubes

from ...core.arrays import Array, dot
from ..mesh import Mesh

Point = Sequence[float] | Array
Relief = Callable[[Array], Array]
"""How far to raise the surface at (..., 3) points."""

_REACH = 1.15
_FAR = 0.3
_RELIEF_DEPTH = 0.09


class Clay:
    """Models fit a cube from -1 to 1, with y up and their front towards +z."""

    def __init__(self, cells: int) -> None:
        self._axis = np.linspace(-_REACH, _REACH, cells, dtype=np.float32)
        self.cell = float(self._axis[1] - self._axis[0])
        self._distance = np.full((cells,) * 3, _FAR, np.float32)

    def ball(
        self,
        centre: Point,
        radii: Point | float,
        blend: float = 0.04,
        carve: bool = False,
        relief: Relief | None = None,
    ) -> None:
        """An ellipsoid. A flat one makes a plate, a wing or an ear."""
        middle = np.asarray(centre, np.float32)
        extent = np.broadcast_to(np.maximum(radii, self.cell), 3).astype(np.float32)

        def distance(points: Array) -> Array:
            scaled = (points - middle) / extent
            level = np.sqrt(dot(scaled, scaled)) + 1e-6
            return level * (level - 1) / (np.sqrt(dot(scaled / extent, scaled / extent)) + 1e-6)

        self._combine(distance, middle - extent, middle + extent, blend, carve, relief)

    def limb(
        self,
        joints: Sequence[Point] | Array,
        radii: Point | float,
        blend: float = 0.03,
        carve: bool = False,
        relief: Relief | None = None,
    ) -> None:
        """A tube through the joints, with a radius at each."""
        path = np.asarray(joints, np.float32)
        widths = np.broadcast_to(np.maximum(radii, 0.9 * self.cell), len(path)).astype(np.float32)
        for (start, start_width), (end, end_width) in pairwise(zip(path, widths, strict=True)):
            low = np.minimum(start - start_width, end - end_width)
            high = np.maximum(start + start_width, end + end_width)
            cone = _cone(start, end, start_width, end_width)
            self._combine(cone, low, high, blend, carve, relief)

    def block(self, centre: Point, half_sizes: Point, relief: Relief | None = None) -> None:
        middle, extent = np.asarray(centre, np.float32), np.asarray(half_sizes, np.float32)

        def distance(points: Array) -> Array:
            beyond = np.abs(points - middle) - extent + self.cell
            outside = np.maximum(beyond, 0)
            return np.sqrt(dot(outside, outside)) + np.minimum(beyond.max(axis=-1), 0) - self.cell

        self._combine(distance, middle - extent, middle + extent, 0.02, False, relief)

    def to_mesh(self) -> Mesh:
        closed = np.pad(self._distance, 1, constant_values=_FAR)
        cells, faces, _, _ = marching_cubes(closed, 0.0)
        vertices = (cells - 1) * self.cell - _REACH
        # Marching cubes leaves slivers, whose normals would show as speckle.
        ends, neighbours = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
        valence = np.bincount(ends)[:, None]
        for step in (0.5, -0.5, 0.4):
            sums = np.stack([np.bincount(ends, part[neighbours]) for part in vertices.T], axis=1)
            vertices = vertices + step * (sums / valence - vertices)
        return Mesh.smooth(vertices, faces)

    def _combine(
        self,
        solid: Callable[[Array], Array],
        low: Array,
        high: Array,
        blend: float,
        carve: bool,
        relief: Relief | None,
    ) -> None:
        margin = blend + 2 * self.cell + (_RELIEF_DEPTH if relief else 0)
        bounds = np.searchsorted(self._axis, np.stack([low - margin, high + margin], axis=1))
        region = tuple(slice(start, stop) for start, stop in bounds)
        points = np.stack(np.meshgrid(*(self._axis[part] for part in region), indexing="ij"), -1)
        new = solid(points)
        if relief:
            near = np.abs(new) < margin
            new[near] -= np.clip(relief(points[near]), -_RELIEF_DEPTH, _RELIEF_DEPTH)
        sign = -1 if carve else 1
        old = sign * self._distance[region]
        fillet = np.maximum(blend - np.abs(old - new), 0) ** 2 / (4 * blend)
        self._distance[region] = sign * (np.minimum(old, new) - fillet)


def _cone(start: Array, end: Array, start_width: float, end_width: float) -> Relief:
    along = end - start

    def distance(points: Array) -> Array:
        share = np.clip((points - start) @ (along / (along @ along + 1e-9)), 0, 1)
        offset = points - start - share[..., None] * along
        return np.sqrt(dot(offset, offset)) - (start_width + share * (end_width - start_width))

    return distance
