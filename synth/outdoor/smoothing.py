"""Averaging noisy light along surfaces, but never across their edges."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from ...core.arrays import Array, dot, unit
from ...core.camera import Camera

_STEPS_PX = (1, 2)
_NORMAL_SPREAD, _PLANE_SPREAD = 0.04, 0.15


class Smoother:
    """An edge-avoiding filter with holes, which spans 7 pixels in two passes of 3 by 3."""

    def __init__(self, camera: Camera, geometry: Mapping[str, Array]) -> None:
        points, normals = camera.points(geometry["depth"]), geometry["normal"]
        self._passes = []
        for step in _STEPS_PX:
            weights = []
            for near, its in zip(_around(points, step), _around(normals, step), strict=True):
                turn, off_plane = 1 - dot(its, normals), dot(unit(near - points), normals)
                weights.append(np.exp(-turn / _NORMAL_SPREAD - (off_plane / _PLANE_SPREAD) ** 2))
            self._passes.append((step, (weights / np.sum(weights, axis=0))[..., None]))

    def __call__(self, light: Array, colour: Array) -> Array:
        """Cycles reports no light where a surface's colour is black, so those do not count."""
        counts = (colour > 0).astype(np.float32)
        sums = np.dstack([light * counts, counts])
        for step, weights in self._passes:
            sums = np.einsum("k...,k...->...", weights, _around(sums, step))
        return sums[..., :3] / np.maximum(sums[..., 3:], 1e-9)


def _around(image: Array, step: int) -> list[Array]:
    height, width, _ = image.shape
    padded = np.pad(image, [(step, step), (step, step), (0, 0)])
    starts = product((0, step, 2 * step), repeat=2)
    return [padded[row : row + height, column : column + width] for row, column in starts]
