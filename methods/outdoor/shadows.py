"""Shadow detection: each pixel's rough normal, and in which photos the sun reaches it."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.ndimage import distance_transform_edt

from ...core.arrays import Array, unit
from .hypotheses import (
    GROUP,
    LIT,
    ODD,
    SHADED,
    Hypotheses,
    Normals,
    eighth_power,
    log_values,
    photo_groups,
    products,
)
from .illumination import Illumination
from .neighbours import denoised, with_neighbours
from .strokes import UNMARKED

_MOST_PIXELS = 25_000
_CHUNK = 64
_WALLS, _SLOPES = 40, 170
_SHARP_NOISE, _GRAZING = 0.015, 0.1
_OVERRULED = 1e-12
_BAND_ROWS = 32


@dataclass(frozen=True, eq=False)
class Detection:
    normals: Array
    """(3, H, W): east, north, up."""
    states: Array
    """(N, H, W): LIT, SHADED or ODD."""


def grid_step(surface: Array) -> int:
    """Hypotheses are tested on every so many rows and columns."""
    return int(np.ceil(np.sqrt(surface.sum() / _MOST_PIXELS)))


def detect(
    photos: Array, surface: Array, light: Illumination, noise: float, marks: Array | None
) -> Detection:
    """``photos`` are (N, 3, H, W); ``marks`` are (N, H, W) states that the user has painted."""
    step = grid_step(surface)
    grid = np.s_[..., ::step, ::step]
    inside = surface[grid]
    logs, normals = log_values(photos[grid][..., inside]), Normals.spaced(_WALLS, _SLOPES)
    if noise > _SHARP_NOISE:
        logs = denoised(logs, inside, noise)
    marked = np.full(logs[:, 0].shape, UNMARKED) if marks is None else marks[grid][:, inside]
    trials = [
        _Trial(
            g,
            Hypotheses.under(light.take(g), normals, noise, odd=True),
            products(logs[g]),
            marked[g],
        )
        for g in photo_groups(len(light))
    ]
    # The groups share their errors, so their evidence does not add up in full.
    evidence = sum(trial.evidence() for trial in trials) / np.float32(np.sqrt(len(trials)))
    likelihoods = np.exp((evidence - evidence.max(axis=1, keepdims=True)).clip(-30))

    def explain(beliefs: Array) -> tuple[Array, Array]:
        """The (N, P) states under the likeliest normals, and the (3, P) log colours in shade."""
        best = beliefs.argmax(axis=1)
        states, albedos = np.empty(marked.shape, np.uint8), np.empty_like(logs)
        for trial in trials:
            chosen = trial.likeliest(best)
            states[trial.photos] = trial.hypotheses.states[chosen].T
            albedos[trial.photos] = logs[trial.photos] - trial.hypotheses.means[chosen].T.reshape(
                GROUP, 3, -1
            )
        weights = np.where(states == SHADED, 1, np.where(states == LIT, 0.3, 1e-3))[:, None]
        return states, ((albedos * weights).sum(axis=0) / weights.sum(axis=0)).astype(np.float32)

    states, shade_logs = explain(likelihoods * normals.chances)
    beliefs = with_neighbours(likelihoods, inside, shade_logs, (states == LIT).sum(axis=0), normals)
    states, _ = explain(beliefs)
    found = unit(beliefs @ normals.vectors.astype(np.float32)).T

    numbers = np.cumsum(inside).reshape(inside.shape) - 1
    nearest = distance_transform_edt(~inside, return_distances=False, return_indices=True)
    sources = numbers[*nearest]
    if step > 1:
        sources = _likest_samples(photos, sources, logs[:, 1], step)
    states = states.take(sources, axis=1)
    found = found.take(sources, axis=1)
    if noise > _SHARP_NOISE:
        _set_aside_soft_edges(states, found, light)
    if marks is not None:
        states = np.where(marks == UNMARKED, states, marks)
    return Detection(found, states)


@dataclass(frozen=True, eq=False)
class _Trial:
    """Four of the photos, held against every hypothesis."""

    photos: Array
    hypotheses: Hypotheses
    terms: Array
    marks: Array

    def evidence(self) -> Array:
        """(P, normals) log likelihoods."""
        summing, starts = self.hypotheses.by_normal(), range(0, self.terms.shape[1], _CHUNK)
        sums = [(summing @ self._densities(np.s_[start : start + _CHUNK])).T for start in starts]
        return np.log(np.concatenate(sums) + np.float32(1e-35))

    def likeliest(self, normal_indices: Array) -> Array:
        """Each pixel's hypothesis, among those with its normal."""
        chosen = np.empty_like(normal_indices)
        for normal in np.unique(normal_indices):
            pixels = np.flatnonzero(normal_indices == normal)
            rows = np.flatnonzero(self.hypotheses.normal_indices == normal)
            chances = self._densities(pixels, rows) * self.hypotheses.heights[rows, None]
            chosen[pixels] = rows[chances.argmax(axis=0)]
        return chosen

    def _densities(self, pixels: Array | slice, rows: Array | slice = np.s_[:]) -> Array:
        values = eighth_power(self.hypotheses.closeness(self.terms[:, pixels], rows))
        for states, marks in zip(
            self.hypotheses.states[rows].T, self.marks[:, pixels], strict=True
        ):
            if (marks != UNMARKED).any():
                values[(states[:, None] != marks) & (marks != UNMARKED)] *= _OVERRULED
        return values


def _set_aside_soft_edges(states: Array, normals: Array, light: Illumination) -> None:
    """A lens blurs a shadow's edge, which would leave its outline behind. In place."""
    is_lit = states == LIT
    is_cast = ~is_lit & (np.tensordot(light.directions.astype(np.float32), normals, 1) > _GRAZING)
    is_edge = _grown(is_cast) & _grown(is_lit)
    states[is_edge & (is_lit & ~is_edge).any(axis=0)] = ODD


def _grown(masks: Array) -> Array:
    """By the four neighbours. Slices are several times quicker than a general dilation."""
    grown = masks.copy()
    for near, far in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
        grown[:, near] |= masks[:, far]
        grown[:, :, near] |= masks[:, :, far]
    return grown


def _likest_samples(photos: Array, numbers: Array, sample_logs: Array, step: int) -> Array:
    """For every pixel, which of the nine samples around it changes most as it does."""
    count, _, height, width = photos.shape
    logs = log_values(photos[:, 1:2].reshape(count, 1, -1)).reshape(count, height, width)
    logs -= logs.mean(axis=0)
    profiles, numbers = sample_logs - sample_logs.mean(axis=0), np.pad(numbers, (1, 2), "edge")
    profiles = profiles[:, numbers]
    rows, columns = ((np.arange(size) + step // 2) // step for size in (height, width))
    shifts = np.array(list(product(range(3), repeat=2)))
    spread = [profiles[:, :, columns + across] for across in range(3)]
    chosen = np.empty((height, width), np.intp)
    for top in range(0, height, _BAND_ROWS):
        band = np.s_[top : top + _BAND_ROWS]
        misses = [logs[:, band] - spread[across][:, rows[band] + down] for down, across in shifts]
        best = np.argmin([np.einsum("nij,nij->ij", miss, miss) for miss in misses], axis=0)
        chosen[band] = numbers[rows[band, None] + shifts[best, 0], columns + shifts[best, 1]]
    return chosen
