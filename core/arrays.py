"""The array type and the small vector operations used everywhere."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_CHUNK_VALUES = 100_000


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def unit(vectors: Array) -> Array:
    """Vectors along the last axis scaled to length 1; zero vectors stay zero."""
    length = np.sqrt(dot(vectors, vectors))[..., None]
    return vectors / np.where(length > 0, length, 1)


def angle_deg(a: Array, b: Array) -> Array:
    """The angle between vectors of any length, precise near zero. A zero vector scores 90."""
    sine, cosine = np.linalg.norm(np.cross(a, b), axis=-1), dot(a, b)
    return np.where((sine == 0) & (cosine == 0), 90, np.degrees(np.arctan2(sine, cosine)))


def scatter(values: Array, mask: Array) -> Array:
    """An image holding the (P, ...) ``values`` at the P true pixels of ``mask``, else zero."""
    image = np.zeros(mask.shape + values.shape[1:], np.float32)
    image[mask] = values
    return image


def chunks(points: int, values_each: int) -> list[slice]:
    """Runs of points whose working arrays fit the processor's cache."""
    step = max(1, _CHUNK_VALUES // values_each)
    return [slice(start, start + step) for start in range(0, points, step)]
