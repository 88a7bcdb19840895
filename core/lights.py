"""The lights of a capture, in the camera's frame."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .arrays import Array, dot, unit


@dataclass(frozen=True, eq=False)
class Lights:
    """N lights. White matte paint facing a light of intensity 1 reads 1.

    Near lights also have positions. Their intensity is that at one metre along the axis, and
    ``directions`` are as seen from the middle of the object.
    """

    directions: Array
    """(N, 3) unit vectors that point at the lights."""
    intensities: Array
    """(N, 3) linear RGB."""
    positions_m: Array | None = None
    axes: Array | None = None
    """(N, 3) unit vectors along which the LEDs shine."""
    falloff: Array | None = None
    """(N,) exponents of the cosine from the axis: 0 is a bare bulb, 1 a matte emitter."""

    @classmethod
    def distant(cls, directions: Array, intensities: Array | float = 1.0) -> Self:
        """Lights from directions of any length, and intensities that are RGB, grey or shared."""
        directions = unit(np.asarray(directions, np.float64)).astype(np.float32)
        levels = np.asarray(intensities, np.float32)
        levels = levels[:, None] if levels.ndim == 1 else levels
        return cls(directions, np.broadcast_to(levels, directions.shape).copy())

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{k: np.array(v, np.float32) for k, v in record.items() if v is not None})

    def __len__(self) -> int:
        return len(self.directions)

    def take(self, indices: Array | slice) -> Self:
        return type(self)(**{k: v[indices] for k, v in vars(self).items() if v is not None})

    def arriving_at(self, points: Array) -> tuple[Array, Array]:
        """For P points: directions to the lights, and the factor on each light's intensity.

        Near lights give (P, N, 3) and (P, N); distant ones give (N, 3) and (1, N).
        """
        if self.positions_m is None:
            return self.directions, np.ones((1, len(self)), np.float32)
        offsets = self.positions_m - points[:, None]
        directions = unit(offsets)
        factor = 1 / dot(offsets, offsets)
        if self.axes is not None and self.falloff is not None:
            factor = factor * np.maximum(-dot(directions, self.axes), 0) ** self.falloff
        return directions, factor


def cap_directions(area_shares: Array, turns: Array, cap_deg: float) -> Array:
    """Directions around the z axis, from two numbers in 0..1 that cover the cap evenly."""
    z = 1 - area_shares * (1 - np.cos(np.radians(cap_deg)))
    across, angle = np.sqrt(1 - z**2), 2 * np.pi * turns
    return np.stack([across * np.cos(angle), across * np.sin(angle), z], axis=-1)


def even_cap(count: int, cap_deg: float) -> Array:
    """Evenly spread directions within ``cap_deg`` of the z axis, on a Fibonacci spiral."""
    steps = np.arange(count) + 0.5
    return cap_directions(steps / count, steps * (np.sqrt(5) - 1) / 2, cap_deg)
