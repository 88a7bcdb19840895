"""Evening out the light across the frame, from photos of an even card."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ....core.arrays import Array
from ....core.colour import ColourSpace
from ....core.errors import UnshadeError
from ....core.lights import Lights
from ....core.sample import Sample
from ..calibration.matte import scaled_intensities
from ..resampling import block_means, block_sums, reduced, reduction_step
from .series import linear_frame, read_frame, read_target

_COARSE_PIXELS = 20_000
_KNOTS = 64
_DEGREE = 8
# A light on the horizon leaves the card too dark to say how bright the light is.
_LOWEST_LIGHT = 0.05


def with_flat_field(
    sample: Sample, path: Path, colour_space: ColourSpace, albedo: float | None
) -> Sample:
    """Divide by one photo for the lens's vignetting, or by one for each light.

    A card under each light also gives the intensities, and makes near lights act as distant ones.
    """
    images, lights = sample.layers["images"], sample.lights
    step = reduction_step(int(np.prod(sample.shape)), _COARSE_PIXELS)
    if path.is_dir():
        card = read_target(path, sample, colour_space)
        if card.shape != sample.shape:
            raise UnshadeError(f"the photos in {path} are not the size of the object's")
        small = reduced(card, step)
        cards, covered = small.layers["images"], small.mask
    else:
        everywhere = np.ones(sample.shape, bool)
        frame = linear_frame(read_frame(path, sample), images)
        cards, covered = (
            block_means(frame, everywhere, step)[None],
            block_sums(everywhere, step) > 0,
        )
    levels = np.median(cards[:, covered], axis=1)
    if (levels <= 0).any():
        raise UnshadeError(f"a photo of the flat field {path} is black: light the whole card")
    gain = _smooth_gain(cards / levels[:, None, None], covered, step, sample.shape)
    if path.is_dir() and lights is not None:
        slant = np.maximum(lights.directions[:, 2:], _LOWEST_LIGHT)
        lights = Lights(lights.directions, scaled_intensities(levels / slant, albedo))
    gain = np.ascontiguousarray(np.broadcast_to(gain, (len(images), *gain.shape[1:])))
    return replace(sample.with_layers(images=replace(images, gain=gain)), lights=lights)


def _smooth_gain(cards: Array, covered: Array, step: int, shape: tuple[int, int]) -> Array:
    """(N, knots, W, 3) inverses of a polynomial fit, which leaves out the card's grain and dust."""
    degree = min(_DEGREE, min(covered.shape) - 1)

    def basis(pixels: Array, size: int) -> Array:
        return np.polynomial.chebyshev.chebvander(2 * (pixels + 0.5) / size - 1, degree)

    def block_basis(size: int) -> Array:
        starts = np.arange(0, size, step)
        return basis((starts + np.minimum(starts + step, size) - 1) / 2, size)

    height, width = shape
    terms = np.einsum("yi,xj->yxij", block_basis(height), block_basis(width))[covered]
    logs = np.log(np.maximum(cards[:, covered], 1e-3))
    fit = np.linalg.pinv(terms.reshape(len(terms), -1), 1e-5) @ logs
    rows, columns = (
        basis(np.linspace(0, height - 1, _KNOTS), height),
        basis(np.arange(width), width),
    )
    fields = (
        np.einsum("yi,ijc,xj->yxc", rows, card.reshape(degree + 1, -1, 3), columns, optimize=True)
        for card in fit
    )
    return np.array([np.exp(-np.clip(field, -4, 4), dtype=np.float32) for field in fields])
