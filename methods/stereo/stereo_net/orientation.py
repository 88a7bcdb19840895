"""Which way round estimated lights are: the turn or mirroring about the view axis.

Shading cannot tell, but the picture can. Only one orientation, and its half turn, makes the normals
those of a surface. Of these two, the right one has dark hollows and a rim that faces outwards.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ....core.arrays import Array
from ..resampling import scattered_pixels
from .inference import PixelStage
from .silhouette import coarse_rim
from .workers import workers

_STENCILS = 2500
_RIM_PIXELS = 600
_ANGLES = 360
_STENCIL = np.array([(0, 0), (0, 1), (0, -1), (-1, 0), (1, 0)])
"""Rows and columns of the centre, then right, left, up and down."""
_CUE_WEIGHTS = np.array([5.0, 2.0, 20.0, 10.0])
"""Log odds for an outward rim, and for bumps brighter, surer and commoner than hollows."""
_CURL_WEIGHT = 150.0


class Orientation(NamedTuple):
    matrix: Array
    """(2, 2), to apply to the x and y of the lights."""
    margin: float
    """The log odds against the same surface inside out."""


class _Probe(NamedTuple):
    normal: Array
    """(P, 3)"""
    log_error: Array
    log_scale: Array


def _probe(stage: PixelStage, rows: Array, columns: Array) -> _Probe:
    def solve(chunk: slice) -> Tensor:
        found = stage(rows[chunk], columns[chunk])[0]
        return torch.column_stack([found.normals[-1].T, found.spread[0], found.scale.log()])

    with workers(stage.light.device) as parallel:
        found = torch.cat(parallel(solve, stage.chunks(len(rows)))).cpu().double().numpy()
    return _Probe(found[:, :3], found[:, 3], found[:, 4])


def _stencils(mask: Array) -> tuple[Array, Array]:
    """Rows and columns, (5, S), of crosses of many sizes that lie wholly on the object."""
    rows, columns = scattered_pixels(mask, _STENCILS)
    widest = max(2.0, np.count_nonzero(mask) ** 0.5 / 25)
    arms = np.rint(widest ** np.random.default_rng(0).random(len(rows))).astype(int)
    rows, columns = rows + _STENCIL[:, :1] * arms, columns + _STENCIL[:, 1:] * arms
    inside = (rows >= 0) & (rows < mask.shape[0]) & (columns >= 0) & (columns < mask.shape[1])
    inside[inside] = mask[rows[inside], columns[inside]]
    return rows[:, inside.all(0)], columns[:, inside.all(0)]


def _rim_outflow(stage: PixelStage, mask: Array) -> Array:
    """(2, 2): the mean product of the normal and the outward direction along the outline."""
    closeness, stride = coarse_rim(mask)
    small = mask[::stride, ::stride]
    rim = small & (closeness > 0.15)
    if not rim.any() or min(small.shape) < 2:
        return np.zeros((2, 2))
    rows, columns = scattered_pixels(rim, _RIM_PIXELS)
    down, right = (slope[rows, columns] for slope in np.gradient(closeness))
    outward = np.stack([right, -down], 1)
    outward /= np.linalg.norm(outward, axis=1).sum() + 1e-9
    normal = _probe(stage, rows * stride, columns * stride).normal[:, :2]
    # A short stretch of outline says less than one that goes all round.
    return normal.T @ outward * min(1.0, rim.sum() / small.sum() / 0.05)


def evidence(stage: PixelStage) -> tuple[Array, Array, Array]:
    """Every orientation (K, 2, 2), how far each is from a surface (K,), and cues (K, 4) for it."""
    mask = stage.sample.mask
    rows, columns = _stencils(mask)
    angles = np.arange(_ANGLES) * (2 * np.pi / _ANGLES)
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.stack([cos, -sin, sin, cos], -1).reshape(-1, 2, 2)
    matrices = np.concatenate([turns, turns * (1, -1)])
    cues, curl = np.zeros((4, 2, 2)), np.zeros(len(matrices))
    cues[0] = _rim_outflow(stage, mask)
    if rows.size:
        probe = _probe(stage, rows.ravel(), columns.ravel())
        normal, log_error, log_scale = (v.reshape(*rows.shape, -1) for v in probe)
        # The change of slope along x and y, times the normal's z squared to keep it bounded.
        change = np.stack([normal[1] - normal[2], normal[3] - normal[4]], -1)
        middle = normal[1:].mean(0)
        bend = middle[:, 2:, None] * change[:, :2] - middle[:, :2, None] * change[:, 2:]
        size = np.linalg.norm(bend, axis=(1, 2))
        bend /= (size + 0.5 * np.median(size) + 1e-9)[:, None, None]

        doubt = np.exp(log_error).mean(0)[:, 0]
        weight = 1 / (doubt + np.median(doubt))
        twisted = np.stack([matrices[:, 1], -matrices[:, 0]], -1).reshape(-1, 4)
        curl = np.sqrt((twisted @ bend.reshape(-1, 4).T) ** 2 + 0.01) @ (weight / weight.sum())

        brighter, surer = log_scale[0] - log_scale[1:].mean(0), np.median(log_error) - log_error[0]
        for index, cue in enumerate((brighter, surer, np.ones_like(surer)), 1):
            strength = cue / (np.abs(cue) + np.median(np.abs(cue)) + 1e-3)
            cues[index] = (strength[..., None] * bend).mean(0)
    return matrices, curl, np.einsum("kij,cji->kc", matrices, cues)


def orient(stage: PixelStage) -> Orientation:
    """The orientation of the stage's lights that the picture agrees with best."""
    matrices, curl, cues = evidence(stage)
    votes = cues @ _CUE_WEIGHTS
    best = np.argmax(votes - _CURL_WEIGHT * curl)
    return Orientation(matrices[best], 2 * float(votes[best]))
