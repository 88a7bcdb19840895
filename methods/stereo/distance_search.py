"""How far away a surface is, from how the light of nearby LEDs spreads over it."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ...core.lights import Lights
from .light_fitting import refine_lights
from .robust import fit_l1, lit_weights, shade

_WIDEST_REACH = 3.0
_FINEST_REACH = 2e-3


def light_vectors(lights: Lights, points: Array) -> Array:
    """(3, N, P) vectors towards the lights, as long as the light that arrives is strong."""
    directions, factor = lights.arriving_at(points)
    return np.ascontiguousarray((directions * factor[..., None]).T, np.float32)


@dataclass(frozen=True, eq=False)
class DistanceSearch:
    """Some pixels: their (N, P) values under lights of intensity 1, and their rays."""

    values: Array
    lights: Lights
    origins: Array
    per_metre: Array
    free_intensities: bool = False

    def vectors_at(self, depths: Array | float) -> Array:
        points = self.origins + self.per_metre * np.reshape(depths, (-1, 1))
        return light_vectors(self.lights, points.astype(np.float32))

    def best_plane(self) -> float:
        """The depth of the best plane that faces the camera, with no guess to start from."""
        start = _rig_size(self.lights)
        return start * self.best_scale(start, _WIDEST_REACH)

    def best_scale(self, depths: Array | float, reach: float) -> float:
        """The factor on the depths, with a logarithm within ``reach``, that fits best."""
        values = self.values / np.maximum(self.values.mean(axis=0), 1e-20)
        lit = lit_weights(values)

        def misfit(log_scale: float) -> float:
            vectors = self.vectors_at(depths * np.exp(log_scale))
            if self.free_intensities:
                vectors = vectors * intensity_factors(values, vectors)
            fitted = np.maximum(shade(vectors, fit_l1(values, vectors, 4)), 0)
            return float(np.mean(lit * np.sqrt(np.abs(values - fitted) + 1e-3)))

        best, count = 0.0, 41 if reach > 1 else 7
        while reach > _FINEST_REACH:
            tries, spacing = np.linspace(best - reach, best + reach, count, retstep=True)
            best = float(tries[np.argmin([misfit(value) for value in tries])])
            reach, count = float(spacing) * 2 / 3, 5
        return float(np.exp(best))


def intensity_factors(values: Array, vectors: Array) -> Array:
    """(N, 1) corrections to the intensities of lights that differ from pixel to pixel."""
    refined = refine_lights(values, vectors, rounds=3)
    before, after = (np.abs(v).sum(axis=(0, 2)) + 1e-20 for v in (vectors, refined))
    return (after / before)[:, None]


def aimed_distance(lights: Lights) -> float | None:
    """The depth at which the lights' directions meet, which is the middle of the object."""
    assert lights.positions_m is not None
    across = np.eye(3) - lights.directions[:, :, None] * lights.directions[:, None]
    pull = np.einsum("nij,nj->i", across, lights.positions_m)
    depth = -float((np.linalg.pinv(across.sum(axis=0), 1e-4) @ pull)[2])
    return depth if depth > 0.05 * _rig_size(lights) else None


def _rig_size(lights: Lights) -> float:
    assert lights.positions_m is not None
    return 2 * float(np.linalg.norm(lights.positions_m, axis=1).max())
