"""What a pixel could be: a normal, and in each of four photos sun, shadow or something odd.

A hypothesis predicts the pixel's twelve log values. What it leaves open (albedo, how much sky and
bounced light arrive, noise) makes that a broad Student's t distribution, whose exponent is linear
in the values' products. One matrix product therefore tests every hypothesis on every pixel.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ...core.arrays import Array
from ...core.lights import even_cap
from ...core.sun import from_compass
from .illumination import BOUNCE_TINT, Illumination, ambient_shares

GROUP = 4
LIT, SHADED, ODD = 0, 1, 2
"""Odd is a shadow's soft edge, a glint or something that passes by."""

_SHADOW_ODDS, _CROWDING, _ODD_CHANCE = 0.05, np.array([0.3, 0.8, 3]), 0.02
"""Lower than a town's: a shadow seen where there is none does more harm than one missed."""
_FREEDOM = 4
"""With twelve values this makes the density's exponent 8, which is three squarings."""
_FARTHEST = 1e3
_FLOOR = 0.01
_UPPER = np.triu_indices(3 * GROUP)
# Standard deviations, as shares of the quantity.
_ALBEDO, _ALBEDO_TINT = 0.7, 0.45
_AMBIENT, _OPENNESS, _BOUNCE, _BOUNCE_TINT = 0.15, 0.15, 0.25, 0.12
_SKY_CHANGE, _BOUNCE_CHANGE, _SHADE_NOISE = 0.08, 0.3, 0.025
_GLOW, _NOISE, _TINT_NOISE = 0.025, 0.015, 0.012
_GRAIN = 2.0
"""The variance of brightness noise over that of each channel's own."""
_ODDNESS, _ODD_TINT = 0.7, 0.25


@dataclass(frozen=True, eq=False)
class Normals:
    """Directions that cover what can be seen outdoors: level ground, walls and all between."""

    vectors: Array
    spreads: Array
    """In radians: each stands for the directions around it."""
    chances: Array

    @classmethod
    def spaced(cls, walls: int, slopes: int) -> Self:
        ring = from_compass(np.arange(walls) * 360 / walls, 0)
        counts = (1, walls, slopes)
        return cls(
            np.vstack([(0, 0, 1), ring, even_cap(slopes, 115)]),
            np.repeat([0.015, 2.2 / walls, 1.3 / np.sqrt(slopes)], counts),
            np.repeat(np.array([0.35, 0.35, 0.3]) / counts, counts),
        )


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Arrays with a row for each of A hypotheses."""

    normal_indices: Array
    states: Array
    """(A, 4)"""
    means: Array
    """(A, 12), photo by photo."""
    precisions: Array
    sun_shares: Array
    """(A, 12): how much of each value comes from the sun."""
    heights: Array
    """The chance of the states given the normal, times the density's peak."""
    weights: Array

    @classmethod
    def under(
        cls, light: Illumination, normals: Normals, noise: float, odd: bool, doubt: float = 0
    ) -> Self:
        """All that are possible. ``noise`` is the camera's, as a share of a typical value.

        ``doubt`` is how far each photo's log exposure may be out.
        """
        patterns = np.array(list(product((LIT, SHADED, ODD), repeat=GROUP)))
        patterns = patterns[(patterns == ODD).sum(axis=1) <= odd]
        cosines = normals.vectors @ light.directions.T
        faces = cosines > 0
        indices, which = np.nonzero((faces[:, None] | (patterns != LIT)).all(axis=2))
        states = patterns[which]
        chances = _state_chances(states, faces[indices], light.directions)

        reach = np.array([1, 0, 0.4])[states][..., None] * light.sun
        open_sky, bounced = ambient_shares(normals.vectors[indices, 2, None, None])
        sky, bounce = open_sky * light.sky, bounced * BOUNCE_TINT * light.level_sun
        total = reach * cosines[indices, :, None].clip(0) + sky + bounce
        tilt = reach / total * normals.spreads[indices, None, None]
        glow = (1 - open_sky) * light.sun / total
        covariances = _covariances(
            sky / total, bounce / total, glow, tilt, light, states == ODD, doubt
        )
        # Grain and compression are about even once encoded, so they weigh more in the dark.
        grain = noise * np.sqrt((light.level_sun / 2 + light.sky) / total).reshape(len(total), -1)
        covariances += (
            grain[:, :, None] * grain[:, None] * np.kron(np.eye(GROUP), _GRAIN + np.eye(3))
        )
        precisions, means = np.linalg.inv(covariances), np.log(total).reshape(len(total), -1)
        # Any constant would do: this one keeps single precision in range.
        peaks = np.exp(-0.5 * np.linalg.slogdet(covariances)[1] - 20)

        pulls = np.einsum("aij,aj->ai", precisions, means)
        squares = precisions[:, *_UPPER] * (2 - (_UPPER[0] == _UPPER[1]))
        constant = _FREEDOM + np.einsum("ai,ai->a", pulls, means)
        weights = (np.column_stack([squares, -2 * pulls, constant]) / _FREEDOM).astype(np.float32)
        sun_shares = 1 - (sky / total).reshape(means.shape)
        heights = (chances * peaks).astype(np.float32)
        return cls(indices, states, means, precisions, sun_shares, heights, weights)

    def closeness(self, terms: Array, rows: Array | slice = np.s_[:]) -> Array:
        """(A, P) in 0..1, from the pixels' ``products``. The density is its 8th power."""
        spread = self.weights[rows] @ terms
        return np.reciprocal(spread.clip(1, _FARTHEST, out=spread), out=spread)

    def by_normal(self) -> csr_array:
        """The matrix that turns 8th powers of closeness into each normal's likelihood."""
        return csr_array((self.heights, (self.normal_indices, np.arange(len(self.heights)))))


def eighth_power(values: Array) -> Array:
    """In place."""
    for _ in range(3):
        np.square(values, out=values)
    return values


def log_values(pixels: Array) -> Array:
    """The logarithms of (N, 3, P) values, held up where noise would swamp them."""
    return np.log(pixels.clip(0) + _FLOOR * pixels.mean(axis=2, keepdims=True))


def products(logs: Array) -> Array:
    """What ``closeness`` takes, from (4, 3, P) log values."""
    values = logs.reshape(3 * GROUP, -1)
    terms = [values[_UPPER[0]] * values[_UPPER[1]], values, np.ones_like(values[:1])]
    return np.concatenate(terms, dtype=np.float32)


def photo_groups(count: int) -> list[Array]:
    """Sets of four photos that each span the day, and together hold every photo."""
    groups = -(-count // GROUP)
    return list(np.linspace(0, count - 1, groups * GROUP).round().astype(int).reshape(GROUP, -1).T)


def _state_chances(states: Array, faces_sun: Array, directions: Array) -> Array:
    """A low sun casts more shadows, and a hemmed-in spot gets many where an open one gets none."""
    odds = _SHADOW_ODDS * _CROWDING[:, None, None] / directions[:, 2].clip(0.1)
    chances = np.where(faces_sun, np.where(states == LIT, 1, odds) / (1 + odds), 1)
    return np.where(states == ODD, _ODD_CHANCE, chances).prod(axis=2).mean(axis=0)


def _covariances(
    sky: Array,
    bounce: Array,
    glow: Array,
    tilt: Array,
    light: Illumination,
    is_odd: Array,
    doubt: float,
) -> Array:
    """``sky`` and ``bounce`` are (A, 4, 3) shares of the value; ``tilt`` is its change a radian.

    ``glow`` is what a sunlit wall opposite would add, which a low sun does not lessen.
    """
    photo, channel = np.divmod(np.arange(3 * GROUP), 3)
    same_photo, same_channel = photo[:, None] == photo, channel[:, None] == channel
    same = same_photo & same_channel
    one = np.ones_like(sky[:1])
    sources = (
        (one, _ALBEDO**2 + _ALBEDO_TINT**2 * same_channel),
        (one, (_NOISE**2 + doubt**2) * same_photo + (_TINT_NOISE**2 + (doubt / 4) ** 2) * same),
        (tilt, (light.directions @ light.directions.T)[photo][:, photo]),
        (sky + bounce, _AMBIENT**2 + _SHADE_NOISE**2 * same),
        (sky, _OPENNESS**2 + _SKY_CHANGE**2 * same_photo),
        (bounce, _BOUNCE**2 + _BOUNCE_TINT**2 * same_channel + _BOUNCE_CHANGE**2 * same_photo),
        (glow, _GLOW**2 * (same_photo + 0.05 * same)),
        (is_odd[..., None] * one, _ODDNESS**2 * same_photo + _ODD_TINT**2 * same),
    )
    total = np.zeros((len(sky), *same.shape))
    for effect, covariance in sources:
        flat = effect.reshape(len(effect), -1)
        total += flat[:, :, None] * flat[:, None] * covariance
    return total
