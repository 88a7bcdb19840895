"""Spreading the user's strokes over the patches of sun or shadow that they touch."""

import numpy as np
from scipy import ndimage

from ...core.arrays import Array
from .hypotheses import LIT, ODD, SHADED, log_values

UNMARKED = 255
_ALIKE = 0.15
_REACH = 0.15
"""As a share of the picture's longer side."""


def grow_strokes(marks: Array, photos: Array) -> Array:
    """(N, H, W) states, each stroke joined by the pixels around it that change as it does."""
    logs = log_values(photos.mean(axis=1).reshape(len(photos), 1, -1)).reshape(marks.shape)
    changes, grown = logs - logs.mean(axis=0), marks.copy()
    reach = int(_REACH * max(marks.shape[1:]))
    for painted, states in zip(marks, grown, strict=True):
        for state in (LIT, SHADED, ODD):
            strokes, _ = ndimage.label(painted == state, np.ones((3, 3)))
            for number, box in enumerate(ndimage.find_objects(strokes), 1):
                near = tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in box)
                stroke, around = strokes[near] == number, changes[:, *near]
                usual = np.median(around[:, stroke], axis=1)[:, None, None]
                is_alike = np.abs(around - usual).max(axis=0) < _ALIKE
                patch = ndimage.binary_propagation(stroke, mask=is_alike)
                states[near][patch & (states[near] == UNMARKED)] = state
    return grown
