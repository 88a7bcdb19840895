"""The light of each photo, and what is expected of daylight before any photo is seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...core.arrays import Array
from ...core.sun import air_mass

_OPTICAL_DEPTH = np.array([0.09, 0.15, 0.26])
_CLEAR_SKY = np.array([0.07, 0.1, 0.15])
_OPEN_SHARE, _SURROUNDINGS_ALBEDO = 0.88, 0.14
BOUNCE_TINT = np.array([1.07, 1.1, 0.8], np.float32)
"""Soil, brick and leaves reflect little blue."""


@dataclass(frozen=True, eq=False)
class Illumination:
    """(N, 3) arrays. The colours include the camera's exposure and white balance."""

    directions: Array
    """Towards the sun: east, north, up."""
    sun: Array
    sky: Array

    @classmethod
    def clear_day(cls, directions: Array) -> Self:
        """A typical cloudless day, at a fixed exposure."""
        sun = np.exp(-air_mass(directions)[:, None] * _OPTICAL_DEPTH)
        return cls(directions, sun, _CLEAR_SKY * (directions[:, 2:].clip(0) + 0.05) ** 0.3)

    def __len__(self) -> int:
        return len(self.directions)

    @property
    def level_sun(self) -> Array:
        """The sunlight on level ground, which is what bounces into the shade."""
        return self.sun * self.directions[:, 2:].clip(0)

    def take(self, photos: Array) -> Self:
        return type(self)(self.directions[photos], self.sun[photos], self.sky[photos])

    def scaled(self, sun_gain: Array | float, sky_gain: Array | float) -> Self:
        return type(self)(self.directions, self.sun * sun_gain, self.sky * sky_gain)


def ambient_shares(upward: Array) -> tuple[Array, Array]:
    """How much of the sky and of the bounced sun a surface typically gets, from its normal's z."""
    open_sky = _OPEN_SHARE * (1 + upward) / 2
    bounced = _SURROUNDINGS_ALBEDO * (1 - open_sky)
    return open_sky + bounced, bounced
