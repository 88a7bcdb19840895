"""Finding a burnt-in clock or caption, and painting over it."""

import numpy as np
from scipy import ndimage

from ...core.arrays import Array

_BAND = 0.14
"""Captions stand within this share of the top or the bottom."""
_WHITE, _CONTRAST = 0.72, 0.3
"""On the square root of brightness."""
_LEAST_ASPECT = 3


def find_overlay(brightness: Array) -> Array:
    """(H, W) booleans: lines of thin strokes that are white in every photo, whatever its light."""
    _, height, width = brightness.shape
    found, band = np.zeros((height, width), bool), int(height * _BAND)
    letter = max(5, height // 60) | 1
    for rows in (np.s_[:band], np.s_[height - band :]) if band > letter else ():
        values = np.sqrt(brightness[:, rows].clip(0))
        # The digits change, so strokes are looked for nearby rather than in the same pixels.
        strokes = ndimage.white_tophat(values, (1, letter, letter)) > _CONTRAST
        strokes &= (values > _WHITE) & (ndimage.white_tophat(values, (1, 1, letter)) > _CONTRAST)
        text = ndimage.maximum_filter(strokes, (1, 3, 2 * letter + 1)).all(axis=0)
        for down, across in ndimage.find_objects(ndimage.label(text)[0]):
            tall, wide = down.stop - down.start, across.stop - across.start
            box = values[:, down, across]
            is_line = tall >= 5 and wide >= _LEAST_ASPECT * tall and text[down, across].mean() > 0.6
            if is_line and np.ptp(np.percentile(box, 95, axis=(1, 2))) < 0.1:
                found[_with_margin(down, across, rows.start or 0, letter, found.shape)] = True
    return found


def _with_margin(
    down: slice, across: slice, first_row: int, letter: int, shape: tuple[int, ...]
) -> tuple[slice, ...]:
    """A line's box with its backing, which runs to the frame's edge if that is near."""
    margin = (down.stop - down.start) // 4 + 1
    ends = (
        (first_row + down.start - margin, first_row + down.stop + margin),
        (across.start + letter - 2 * margin, across.stop - letter + 2 * margin),
    )
    return tuple(
        slice(start if start > 2 * margin else 0, stop if stop < size - 2 * margin else size)
        for (start, stop), size in zip(ends, shape, strict=True)
    )


def paint_over(photos: Array, hidden: Array) -> None:
    """Fill each column of (..., H, W) photos from above and below its hidden run, in place."""
    for down, across in ndimage.find_objects(ndimage.label(hidden)[0]):
        ends = [row for row in (down.start - 1, down.stop) if 0 <= row < len(hidden)]
        above, below = (
            ndimage.uniform_filter1d(photos[..., row, None, across], down.stop - down.start)
            for row in (ends[0], ends[-1])
        )
        share = np.linspace(0, 1, down.stop - down.start + 2)[1:-1, None]
        photos[..., down, across] = above + share * (below - above)
