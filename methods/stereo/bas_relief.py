"""Choosing among the bas-relief transforms, which all explain the same photos."""

import numpy as np

from ...core.arrays import Array, dot, unit
from .regions import eroded
from .resampling import blurred

_MOST_MAXIMA = 600
_FEWEST_CROSSINGS = 10
_SAME_LIGHT_COSINE = 0.9


def diffuse_maxima(field: Array, vectors: Array, mask: Array) -> tuple[Array, Array]:
    """The scaled normals at the photos' bright spots, and the index of each one's light.

    The photos are remade from the (H, W, 3) scaled normals, which leaves their highlights out.
    """
    from scipy.ndimage import maximum_filter

    smooth = blurred(field, mask, 1.5)
    shading = np.moveaxis(smooth @ vectors.T.astype(np.float32), 2, 0) * mask
    peaks = (shading == maximum_filter(shading, (1, 3, 3))) & eroded(mask, 2)
    peaks &= shading > 0.5 * np.quantile(shading[:, mask], 0.99, axis=1)[:, None, None]
    lights, rows, columns = np.nonzero(peaks)
    # A spot that stays put when the light moves far is paint, not shading.
    nearby = maximum_filter(peaks, (1, 3, 3))[:, rows, columns]
    far_apart = unit(vectors) @ unit(vectors).T < _SAME_LIGHT_COSINE
    kept = ~(nearby & far_apart[:, lights]).any(axis=0)
    kept = np.random.default_rng(0).permutation(np.flatnonzero(kept))[:_MOST_MAXIMA]
    return smooth[rows[kept], columns[kept]].astype(np.float64), lights[kept]


def relief_from_maxima(normals: Array, lights: Array, vectors: Array) -> Array | None:
    """The transform under which normals at the maxima point at their lights, if enough say.

    Each maximum confines it to a half circle over a segment; the answer is the median crossing.
    """
    usable = (normals[:, 2] > 0) & vectors[lights, :2].any(axis=1)
    normals, lights = normals[usable], lights[usable]
    aside = vectors[lights, :2]
    starts = -normals[:, :2] / normals[:, 2:]
    spans = aside * (dot(vectors[lights], normals) / normals[:, 2] / dot(aside, aside))[:, None]
    first, second = np.triu_indices(len(lights), 1)

    def cross(a: Array, b: Array) -> Array:
        return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]

    oblique = np.abs(cross(unit(spans)[first], unit(spans)[second])) > 0.2
    first, second = first[oblique], second[oblique]
    gap, area = starts[second] - starts[first], cross(spans[first], spans[second])
    shares = np.array([cross(gap, spans[second]), cross(gap, spans[first])]) / area
    meeting = ((shares > 0) & (shares < 1)).all(axis=0)
    if meeting.sum() < _FEWEST_CROSSINGS:
        return None
    shares, pairs = shares[:, meeting], np.array([first[meeting], second[meeting]])
    tilt = np.median(starts[pairs[0]] + shares[0, :, None] * spans[pairs[0]], axis=0)
    scales = np.linalg.norm(spans, axis=1)[pairs] * np.sqrt(shares * (1 - shares))
    return _relief(tilt[0], tilt[1], np.median(scales.mean(axis=0)))


def relief_from_equal_lights(vectors: Array) -> Array:
    """The transform that makes the lights most nearly equal in brightness (Hayakawa 1994)."""
    from scipy.optimize import least_squares

    def misfit(guess: Array) -> Array:
        moved = vectors @ np.linalg.inv(_relief(guess[0], guess[1], np.exp(guess[2])))
        logs = np.log(np.linalg.norm(moved, axis=1) + 1e-20)
        return np.concatenate([logs - logs.mean(), 0.01 * guess])

    best = least_squares(misfit, np.zeros(3), bounds=(-5, 5)).x
    return _relief(best[0], best[1], np.exp(best[2]))


def _relief(right: float, up: float, scale: float) -> Array:
    return np.array([[1, 0, right], [0, 1, up], [0, 0, scale]])
