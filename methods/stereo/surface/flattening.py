"""Removing the broad false shape that uneven or near lights give a flat object."""

import numpy as np

from ....core.arrays import Array, unit
from ..family import Flattening
from ..resampling import block_means, block_sums, blurred, enlarged, reduction_step

_COARSE_PIXELS = 60_000
_BAND_ROWS = 64


def flatten(normal: Array, mask: Array, kind: Flattening, size: float) -> Array:
    """Turn each normal by the rotation that makes the broad shape under it face the camera."""
    step = reduction_step(mask.size, _COARSE_PIXELS)
    coarse, covered = block_means(normal, mask, step), block_sums(mask, step) > 0
    rows, columns = np.indices(covered.shape) / max(covered.shape)
    terms = np.dstack([np.ones_like(rows), rows, columns][: 1 if kind == "tilt" else 3])
    slopes = coarse / np.maximum(coarse[..., 2:], 0.2)
    weights = coarse[covered][:, 2:]
    fit = np.linalg.lstsq(terms[covered] * weights, slopes[covered] * weights, rcond=None)[0]
    broad = terms @ fit
    if kind == "waves":
        # This blur passes half the height of a wave whose length is ``size``.
        broad += blurred(slopes - broad, covered, 0.187 * size * max(covered.shape))
    broad[..., 2] = 1
    broad = enlarged(broad, covered, step, mask.shape)
    flat = np.empty_like(normal)
    for top in range(0, len(normal), _BAND_ROWS):
        band = slice(top, top + _BAND_ROWS)
        up = unit(broad[band])
        axis: Array = np.cross(up, np.array([0, 0, 1], np.float32))
        turn = np.cross(axis, normal[band])
        flat[band] = normal[band] + turn + np.cross(axis, turn) / (1 + up[..., 2:])
    return flat
