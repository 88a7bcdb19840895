"""Smooth random fields over space, for shapes and textures."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.arrays import Array, unit

_WAVES = 14


@dataclass(frozen=True, eq=False)
class Noise:
    """A sum of plane waves with mean 0 and variance 1."""

    wave_vectors: Array
    phases: Array

    @classmethod
    def draw(cls, rng: np.random.Generator, frequency: float | Array) -> Self:
        """``frequency`` is in radians a unit length; give three to stretch the pattern."""
        vectors = unit(rng.normal(size=(_WAVES, 3))) * rng.uniform(0.5, 1.5, (_WAVES, 1))
        phases = rng.uniform(0, 2 * np.pi, _WAVES)
        return cls((vectors * frequency).astype(np.float32), phases.astype(np.float32))

    def __call__(self, points: Array) -> Array:
        angles = points.astype(np.float32, copy=False) @ self.wave_vectors.T + self.phases
        return np.sin(angles) @ np.full(_WAVES, np.sqrt(2 / _WAVES), np.float32)
