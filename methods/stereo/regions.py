"""Connected regions of a mask, in numpy alone: importing scipy takes longer than a small solve."""

import numpy as np

from ...core.arrays import Array


def label_regions(mask: Array) -> tuple[Array, int]:
    """(H, W) labels of regions joined by pixel sides, from 1 with 0 outside, and their count."""
    starts = mask.copy()
    starts[:, 1:] &= ~mask[:, :-1]
    runs = np.cumsum(starts, dtype=np.int32).reshape(mask.shape)
    runs *= mask
    meeting = mask[:-1] & mask[1:] & (starts[:-1] | starts[1:])
    upper, lower = runs[:-1][meeting], runs[1:][meeting]
    root = np.arange(runs.max() + 1, dtype=np.int32)
    while (apart := root[upper] != root[lower]).any():
        upper, lower = upper[apart], lower[apart]
        first, second = root[upper], root[lower]
        np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
        while (root != root[root]).any():
            root = root[root]
    roots, labels = np.unique(root, return_inverse=True)
    return labels.astype(np.int32)[runs], len(roots) - 1


def bounding_box(mask: Array) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def eroded(mask: Array, steps: int = 1) -> Array:
    """The mask without the pixels near its outline or the picture's edge."""
    for _ in range(steps):
        padded = np.pad(mask, 1)
        mask = mask & padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2]
    return mask
