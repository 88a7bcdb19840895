"""Finding the sky: what reaches the top of the frame without crossing an edge that stays put."""

import numpy as np
from scipy import ndimage

from ...core.arrays import Array

_WORKING_PX = 400
_EDGE = 0.035
"""A step in log value that ends the sky, if nearly all photos have it. Clouds move on."""
_BLUER, _DARKEST = 0.15, 0.3
_LEAST_ALLOWED, _SAME_COLOUR = 0.04, 0.15
_WIDEST_RIM_PX, _PURE = 3, 0.9


def find_sky(photos: Array) -> Array:
    """(H, W) booleans from (N, 3, H, W) photos."""
    height, width = photos.shape[2:]
    step = -(-max(height, width) // _WORKING_PX)
    floor = 0.02 * photos[..., ::step, ::step].mean(axis=(1, 2, 3), keepdims=True)
    logs = np.log(photos[..., ::step, ::step].clip(0) + floor)
    core = _open_sky(logs)
    steps = _usual_difference(np.diff(logs, axis=2, prepend=logs[:, :, :1]))
    # Sky differs from the sky beside it by little more than that does from the sky above.
    allowed = (_LEAST_ALLOWED + 3 * ndimage.median_filter(steps, (1, 5))).clip(0, _SAME_COLOUR)
    # Near the horizon it changes too quickly to pass for smooth, so follow it down.
    is_like_above = steps[1:] < allowed[:-1] / 1.5
    for _ in range(len(core) // 40):
        core[1:] |= core[:-1] & is_like_above
    if not core.any():
        return np.zeros((height, width), bool)

    # The rim, and gaps between leaves, are sky if they match the sky nearby in every photo.
    distance, nearest = ndimage.distance_transform_edt(~core, return_indices=True)
    lowest = np.flatnonzero(core.any(axis=1))[-1]
    is_near = (distance <= 2) | (np.arange(len(core))[:, None] <= lowest)
    up = np.ix_(np.arange(height) // step, np.arange(width) // step)
    sky = ndimage.binary_erosion(core, border_value=1)[up]
    rows, columns = np.nonzero(is_near[up] & ~sky)
    source = tuple(nearest[:, rows // step, columns // step])
    misses = np.log(photos[..., rows, columns].clip(0) + floor[..., 0]) - logs[..., *source]
    sky[rows, columns] = _usual_difference(misses) < allowed[source]
    return sky


def with_soft_rim(sky: Array, photos: Array) -> Array:
    """The sky with the pixels that a lens blurs it into, which would else light up as a fringe."""
    for _ in range(_WIDEST_RIM_PX):
        rows, columns = np.nonzero(sky[:-5] & sky[2:-3] & ~sky[3:-2] & ~sky[5:])
        rim, inner = (
            np.abs(photos[..., rows + down, columns] - photos[..., rows, columns]).sum(axis=(0, 1))
            for down in (3, 5)
        )
        if not len(rows) or np.median(rim / (inner + 1e-12)) > _PURE:
            break
        sky = ndimage.maximum_filter(sky, 3)
    return sky


def _usual_difference(misses: Array) -> Array:
    """Over (N, 3, ...) log values, without the worst photo, which may have the sun or a cloud."""
    return np.sqrt(np.sort(np.mean(misses**2, axis=1), axis=0)[-2])


def _open_sky(logs: Array) -> Array:
    steps = []
    for axis in (2, 3):
        slope = np.diff(logs, axis=axis, append=logs.take([-1], axis))
        # The sky brightens steadily towards the horizon, which is no edge.
        bend = np.abs(np.diff(slope, axis=axis, prepend=slope.take([0], axis)))
        steps.append(np.maximum(bend, np.abs(slope) / 3).mean(axis=1))
    edges = np.sort(np.maximum(*steps), axis=0)[len(logs) // 3] > _EDGE
    regions, _ = ndimage.label(ndimage.grey_opening(~edges, 3))
    brightness, blueness = logs.mean(axis=1), logs[:, 2] - logs[:, 0]
    core = np.zeros(regions.shape, bool)
    for number in np.setdiff1d(regions[:3], [0]):
        region = regions == number
        land = edges if edges.any() else ~edges
        bright, blue = (np.percentile(x[:, land], [50, 85], axis=1) for x in (brightness, blueness))
        its_brightness = np.median(brightness[:, region], axis=1)
        is_blue = np.median(blueness[:, region], axis=1) > blue[0] + _BLUER
        is_blue &= its_brightness > bright[0] + np.log(_DARKEST)
        if np.mean(is_blue | (its_brightness > bright[1])) > 0.8:
            core |= region
    return core
