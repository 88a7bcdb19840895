"""The light between the photos, and beyond them."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Array
from ...core.sun import from_compass, to_compass
from .illumination import Illumination

_TWILIGHT_DEG = 2.5
"""The sky dims by a factor of e for each of these that the sun sinks below the horizon."""
_LOWEST_METERED_DEG = 8
_MEMORY, _LONG_MEMORY = 0.25, 1.0
"""Radians of hour angle: for a camera that evens out the day, and more for one that does not."""

Meter = Callable[[Illumination], Array]
"""The picture's (N, 3) mean colour under each of some lights."""


def hour_angles(directions: Array, latitude_deg: float) -> Array:
    """Radians that the Earth has turned since the sun was highest."""
    east, north, up = directions.T
    latitude = np.radians(latitude_deg)
    return np.arctan2(-east, up * np.cos(latitude) - north * np.sin(latitude))


def nearest_two(known: Array, wanted: float) -> tuple[int, int, float]:
    """The entries of a rising series on either side of a value, and the second's share."""
    place = float(np.interp(wanted, known, np.arange(len(known))))
    first = min(int(place), len(known) - 2)
    return first, first + 1, place - first


class Course:
    """A typical clear day, bent to pass through the photos' lights.

    It learns whether the camera evened out the day's brightness and colour, and does likewise.
    """

    def __init__(self, photos: Illumination, latitude_deg: float, meter: Meter) -> None:
        self._latitude_deg, self._meter = latitude_deg, meter
        self.hours = hour_angles(photos.directions, latitude_deg)
        typical = Illumination.clear_day(photos.directions)
        self._ratio = self._trend(
            np.log(typical.sun / typical.sky), np.log(photos.sun / photos.sky)
        )
        self._level = self._trend(
            np.log(meter(self._unexposed(photos.directions))), np.log(meter(photos))
        )

    def light(self, direction: Array) -> Illumination:
        """For one direction of the sun, which may have set."""
        azimuth, elevation = to_compass(direction[None])
        # A camera that evens out the day must not turn dusk into noon.
        metered = self._unexposed(from_compass(azimuth, elevation.clip(_LOWEST_METERED_DEG)))
        level = np.log(self._meter(metered))
        gain = np.exp(self._level(metered.directions, level) - level)
        dusk = np.exp(min(elevation[0], 0) / _TWILIGHT_DEG)
        return self._unexposed(direction[None]).scaled(gain * (elevation[0] > 0), gain * dusk)

    def _unexposed(self, directions: Array) -> Illumination:
        typical = Illumination.clear_day(directions)
        ratio = np.log(typical.sun / typical.sky)
        excess = self._ratio(directions, ratio) - ratio
        # Haze takes from the sun what it gives to the sky.
        return typical.scaled(np.exp(excess / 2), np.exp(-excess / 2))

    def _trend(self, expected: Array, found: Array) -> Callable[[Array, Array], Array]:
        """Predicts (N, 3) log values as a multiple of what is expected, plus a drift in time.

        Brightness and tint have a multiple each: 1 if the photos follow the model, 0 if level.
        """

        def split(values: Array) -> Array:
            brightness = values.mean(axis=1, keepdims=True) + 0 * values
            return np.stack([brightness, values - brightness])

        x, y = (split(values - values.mean(axis=0)) for values in (expected, found))
        slopes = (((x * y).sum(axis=(1, 2)) + 1e-3) / ((x * x).sum(axis=(1, 2)) + 1e-3)).clip(
            0, 1.5
        )
        rest = found - np.tensordot(slopes, split(expected), 1)
        # What the model misses may be an accident of one photo, so it is forgotten with time.
        span = _MEMORY + _LONG_MEMORY * slopes[0]

        def memory(hours: Array) -> Array:
            return np.exp(-np.abs(hours[:, None] - self.hours) / span)

        usual = rest.mean(axis=0)
        surprises = np.linalg.lstsq(memory(self.hours), rest - usual, rcond=1e-6)[0]

        def predict(directions: Array, values: Array) -> Array:
            hours = hour_angles(directions, self._latitude_deg)
            drift = usual + memory(hours) @ surprises
            return np.tensordot(slopes, split(values), 1) + drift

        return predict
