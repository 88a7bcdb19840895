"""Smaller versions of a capture, for what is estimated once for the whole picture."""

import math
from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ...core.camera import Camera
from ...core.sample import Sample

_BAND_PIXELS = 250_000


def reduction_step(pixel_count: int, most: int) -> int:
    """The smallest block size that leaves no more than ``most`` of the pixels."""
    return max(1, math.ceil(math.sqrt(pixel_count / most)))


def scattered_pixels(mask: Array, most: int) -> tuple[Array, Array]:
    """The rows and columns of about ``most`` pixels spread evenly over a mask."""
    stride = max(1, reduction_step(np.count_nonzero(mask), most) - 1)
    rows, columns = np.nonzero(mask[::stride, ::stride])
    if not len(rows):
        stride, (rows, columns) = 1, np.nonzero(mask)
    chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[:most])
    return rows[chosen] * stride, columns[chosen] * stride


def block_sums(image: Array, step: int) -> Array:
    """Sums over square blocks of the first two axes; those on the far edges may be cut short."""
    rows = np.zeros((-(-len(image) // step), *image.shape[1:]), np.float32)
    for offset in range(min(step, len(image))):
        part = image[offset::step]
        rows[: len(part)] += part
    return np.add.reduceat(rows, np.arange(0, image.shape[1], step), axis=1)


def block_means(image: Array, mask: Array, step: int) -> Array:
    """The mean of an (H, W, C) image over the masked pixels of each block."""
    counts = np.maximum(block_sums(mask, step), 1)
    return block_sums(image * mask[..., None], step) / counts[..., None]


def reduced(sample: Sample, step: int) -> Sample:
    """The photos, mask and camera with blocks of ``step`` pixels averaged into one."""
    images, mask = sample.layers["images"], sample.mask
    height, width = mask.shape
    band = step * max(1, _BAND_PIXELS // (width * step))
    bands = [slice(top, top + band) for top in range(0, height, band)]
    small = np.array(
        [
            np.concatenate([block_means(images[index, rows], mask[rows], step) for rows in bands])
            for index in range(len(images))
        ]
    )
    covered = (block_sums(mask, step) > 0)[..., None].astype(np.float32)
    camera = sample.camera and reduced_camera(sample.camera, step)
    return replace(sample, layers={"images": small, "mask": covered}, camera=camera)


def reduced_camera(camera: Camera, step: int) -> Camera:
    focal, centre = camera.focal_px, camera.centre_px
    return replace(
        camera,
        width=-(-camera.width // step),
        height=-(-camera.height // step),
        focal_px=focal and (focal[0] / step, focal[1] / step),
        pixel_size_m=camera.pixel_size_m * step,
        principal_px=(centre[0] / step, centre[1] / step),
    )


def cropped_camera(camera: Camera, rows: slice, columns: slice = slice(None)) -> Camera:
    (top, bottom, _), (left, right, _) = rows.indices(camera.height), columns.indices(camera.width)
    x, y = camera.centre_px
    return replace(
        camera, width=right - left, height=bottom - top, principal_px=(x - left, y - top)
    )


def enlarged(small: Array, mask: Array, step: int, shape: tuple[int, ...]) -> Array:
    """Undo a reduction of an (h, w, C) image by linear interpolation between masked blocks."""
    if step == 1:
        return small
    weighted = np.dstack([small * mask[..., None], mask]).astype(np.float32)
    for axis in (1, 0):
        last = weighted.shape[axis] - 1
        place = np.clip((np.arange(shape[axis]) + 0.5) / step - 0.5, 0, last)
        before = place.astype(int)
        share = (place - before).astype(np.float32).reshape(-1, *[1] * (2 - axis))
        change = np.diff(weighted, axis=axis, append=weighted.take([last], axis)).take(before, axis)
        change *= share
        weighted = weighted.take(before, axis)
        weighted += change
    return weighted[..., :-1] / np.maximum(weighted[..., -1:], 1e-6)


def blurred(image: Array, mask: Array, sigma_px: float) -> Array:
    """A Gaussian blur of an (H, W, C) image that draws on masked pixels only."""
    from scipy.ndimage import gaussian_filter

    weighted = np.dstack([image * mask[..., None], mask]).astype(np.float32)
    weighted = gaussian_filter(weighted, (sigma_px, sigma_px, 0), mode="constant")
    return weighted[..., :-1] / np.maximum(weighted[..., -1:], 1e-12)
