"""A solved day under any sun and sky."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np

from ...core.arrays import Array, unit
from ...core.errors import UnshadeError
from ...core.sample import Sample
from ...core.sun import sun_directions
from .casting import Casters
from .course import Course, hour_angles, nearest_two
from .family import Shadows
from .illumination import Illumination
from .times import parse_time

_PLANES = ("sky_basis", "node_basis", "bounce_basis", "remainder", "shadow")
LAYERS = (*_PLANES, "sky_mask", "depth", "thickness")
"""What is read of a result."""

_BARE_CLOCK = re.compile(r"[0-9:]{1,8} ?([AaPp][Mm])?")
_CHUNK = 32768
_METERED_PIXELS = 3000
_FADING, _HOLD, _OVERLAP = 3, 6, 0.35

Colour = Sequence[float] | Array | None


class Relighter:
    """Makes (H, W, 3) linear pictures from a result of sun-sky, without solving again.

    ``shadows`` is ``carried`` to fade the photos' own, ``none`` to leave every surface that faces
    the sun lit, ``cast`` for new ones from the depth, or ``auto``: cast if there is a depth.
    """

    def __init__(self, result: Sample, shadows: Shadows = "auto") -> None:
        if "node_basis" not in result.layers:
            raise UnshadeError("this is not a result of sun-sky")
        has_depth = "depth" in result.layers
        if shadows == "cast" and not has_depth:
            raise UnshadeError("new shadows are cast from a depth: solve with --depth and --fov")
        self.shadows = ("cast" if has_depth else "carried") if shadows == "auto" else shadows
        self.shape, record = result.shape, result.record
        self.location = record["location"]
        self.times = [datetime.fromisoformat(time) for time in record["times"]]
        names = ("sun_directions", "sun_colours", "sky_colours")
        self._photos = Illumination(*(np.array(record[name]) for name in names))
        self._from_nodes = np.linalg.inv(record["node_directions"])
        self._sky, self._nodes, self._bounce, self._remainders, shadow = (
            _planes(result.layers[name]) for name in _PLANES
        )
        # A result written over a longer one leaves that one's last files behind.
        shadow, self._remainders = shadow[: len(self.times)], self._remainders[: len(self.times)]
        self._is_sky = result.layers["sky_mask"].ravel() > 0.5
        self._casters = Casters.of(result) if self.shadows == "cast" else None
        self._cast_shadows = self._find_cast_shadows(shadow[:, 0])
        self._hours = hour_angles(self._photos.directions, self.location[0])
        self._course = Course(self._photos, self.location[0], self._meter)

    def at(
        self, time: str | datetime, sun_colour: Colour = None, sky_colour: Colour = None
    ) -> Array:
        """The scene at a time with its zone. Colours not given follow the photos'."""
        return self.under(self.direction_at(time), sun_colour, sky_colour)

    def under(
        self,
        direction: Sequence[float] | Array,
        sun_colour: Colour = None,
        sky_colour: Colour = None,
    ) -> Array:
        """The scene with the sun towards east, north, up. The highest photo's sun is 1, 1, 1."""
        light = self.light(direction, sun_colour, sky_colour)
        picture = np.empty((3, self._sky.shape[1]), np.float32)
        parts = [np.s_[start : start + _CHUNK] for start in range(0, picture.shape[1], _CHUNK)]
        self._shade(light, parts, picture, self.shadows)
        return np.moveaxis(picture.reshape(3, *self.shape), 0, 2)

    def time(self, time: str | datetime) -> datetime:
        """A time in full. A bare 17:30 is on the first photo's date, by its clock."""
        first, text = self.times[0], str(time)
        return parse_time(text, first.tzinfo if _BARE_CLOCK.fullmatch(text) else None, first)

    def direction_at(self, time: str | datetime) -> Array:
        return sun_directions([self.time(time)], self.location)[0]

    def shadowless(self) -> Array:
        """(N, H, W, 3): the photos with their cast shadows removed."""
        pictures = np.empty(self._remainders.shape, np.float32)
        for index, picture in enumerate(pictures):
            self._shade(self._photos.take(np.array([index])), [np.s_[:]], picture, "none")
        return np.moveaxis(pictures.reshape(-1, 3, *self.shape), 1, 3)

    def light(
        self,
        direction: Sequence[float] | Array,
        sun_colour: Colour = None,
        sky_colour: Colour = None,
    ) -> Illumination:
        """The one light that ``under`` uses."""
        if np.shape(direction) != (3,) or not 0 < np.linalg.norm(direction) < np.inf:
            raise UnshadeError("the sun's direction is three numbers: east, north and up")
        light = self._course.light(unit(np.asarray(direction, float)))
        sun = light.sun if sun_colour is None else np.ones((1, 3)) * sun_colour
        sky = light.sky if sky_colour is None else np.ones((1, 3)) * sky_colour
        return Illumination(light.directions, sun * (light.directions[0, 2] > 0), sky)

    def _shade(self, light: Illumination, parts: Sequence[Any], out: Array, shadows: str) -> None:
        """Fill (3, P) with some runs or lists of pixels, which are few enough for the cache."""
        direction = light.directions[0]
        first, second, share = nearest_two(
            self._hours, float(hour_angles(direction, self.location[0]))
        )
        pair, blend = np.s_[first : second + 1], np.array([1 - share, share], np.float32)
        node_weights = (light.sun[0][:, None] * (direction @ self._from_nodes)).astype(np.float32)
        sky, bounce = light.sky[0].tolist(), light.level_sun[0].tolist()
        kept = (
            (1 - share, share, 0)
            if shadows == "mean"
            else _kept(self._photos.directions[pair], direction)
        )
        cast = (
            self._casters.reach(direction).ravel() if self._casters and shadows == "cast" else None
        )
        filled = 0
        for part in parts:
            is_sky = self._is_sky[part]
            has_sky, has_land = is_sky.any(), not is_sky.all()
            reach = 1 if cast is None else cast[part]
            if has_land and shadows != "none":
                before, after = self._cast_shadows[pair, part]
                reach = reach * (1 - before * (kept[0] + kept[2] * after) - kept[1] * after)
            for channel, values in enumerate(out[:, filled : filled + len(is_sky)]):
                remainders = self._remainders[pair, channel, part]
                if has_land:
                    np.matmul(node_weights[channel], self._nodes[:, channel, part], out=values)
                    np.maximum(values, 0, out=values)
                    values *= reach
                    values += bounce[channel] * self._bounce[channel, part]
                    values += sky[channel] * (self._sky[channel, part] + blend @ remainders)
                    np.maximum(values, 0, out=values)
                if has_sky:
                    # The glow around the sun falls off too steeply for a plain mean.
                    logs = blend @ np.log(np.maximum(remainders, 1e-9))
                    np.copyto(values, sky[channel] * np.exp(logs), where=is_sky)
            filled += len(is_sky)

    def _meter(self, light: Illumination) -> Array:
        """A camera's meter sees shadows, so there are as many as in the photos on either side."""
        pixels = np.sort(np.random.default_rng(0).integers(len(self._is_sky), size=_METERED_PIXELS))
        values = np.empty((len(light), 3, len(pixels)), np.float32)
        for index, out in enumerate(values):
            self._shade(light.take(np.array([index])), [pixels], out, "mean")
        return values.mean(axis=2) + 1e-12

    def _find_cast_shadows(self, shadows: Array) -> Array:
        """(N, P): the shadows on surfaces that face the sun, less those that the depth explains."""
        weights = (self._photos.directions @ self._from_nodes).astype(np.float32)
        cast = shadows * (weights @ self._nodes[:, 1] > 0)
        if self._casters:
            cast *= [self._casters.reach(sun).ravel() for sun in self._photos.directions]
        return cast


def _kept(photo_suns: Array, sun: Array) -> tuple[float, float, float]:
    """How dark the shadows of the earlier and the later photo stay, and more where they overlap.

    They fade as the tip of a pole's shadow would move on, which is quickly when the sun is low.
    """
    suns = np.vstack([sun, photo_suns])
    tips = suns[:, :2] / suns[:, 2:].clip(0.02)
    moves, turns = (np.linalg.norm(x[1:] - x[0], axis=1) + 1e-9 for x in (tips, suns))
    share, fading = (
        float(moves[0] / moves.sum()),
        float(np.exp(-_FADING * turns.prod() / turns.sum())),
    )
    return fading * (1 - share) ** _HOLD, fading * share**_HOLD, _OVERLAP * 4 * share * (1 - share)


def _planes(layer: Array) -> Array:
    """(..., H, W, C) as (..., C, P), which is how a fresh result already lies in memory."""
    planes = np.ascontiguousarray(np.moveaxis(layer, -1, -3), np.float32)
    return planes.reshape(*planes.shape[:-2], -1)
