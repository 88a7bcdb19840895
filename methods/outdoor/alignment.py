"""Undoing a camera's drift between photos."""

import numpy as np
from scipy.fft import fft2
from scipy.ndimage import correlate1d, uniform_filter
from skimage.registration import phase_cross_correlation

from ...core.arrays import Array
from ...core.errors import UnshadeError

_WINDOW_PX = np.array([256, 384])
_STILL_PX = 0.15
"""Moving shadows alone can seem to shift a picture by less than this."""
_MOST_DRIFT_SHARE, _LEAST_ALLOWED_PX = 0.03, 4
_EDGE_CONTRAST = 0.1


def find_drift(brightness: Array, usable: Array) -> Array:
    """(N, 2) rows and columns by which each of (N, H, W) photos must move to their mean place."""
    window = _busiest_window(brightness, usable)
    spectra = [fft2(_edges(photo[window], usable[window])) for photo in brightness]
    if not all(spectrum.any() for spectrum in spectra):
        return np.zeros((len(spectra), 2))
    total = np.sum(spectra, axis=0)
    frequencies = np.meshgrid(*map(np.fft.fftfreq, total.shape), indexing="ij", sparse=True)
    shifts, moved = np.zeros((len(spectra), 2)), list(spectra)
    for _ in range(2):
        for index, spectrum in enumerate(spectra):
            others = total - moved[index]
            shifts[index] = phase_cross_correlation(
                others, spectrum, space="fourier", upsample_factor=20, normalization=None
            )[0]
            phase = frequencies[0] * shifts[index, 0] + frequencies[1] * shifts[index, 1]
            moved[index] = spectrum * np.exp(-2j * np.pi * phase).astype(np.complex64)
            total = others + moved[index]
    shifts -= shifts.mean(axis=0)
    largest = np.abs(shifts).max()
    if largest > max(_MOST_DRIFT_SHARE * max(usable.shape), _LEAST_ALLOWED_PX):
        raise UnshadeError(
            "the photos do not show one fixed view: keep those that do, or pass --no-align"
        )
    return shifts * (largest > _STILL_PX)


def shifted(image: Array, shift: Array) -> Array:
    """An image moved along its last two axes, by Catmull-Rom interpolation."""
    for axis, amount in zip((-2, -1), shift, strict=True):
        if amount:
            reach = int(abs(amount)) + 2
            gaps = np.abs(np.arange(-reach, reach + 1) + amount)
            near, far = (1.5 * gaps - 2.5) * gaps**2 + 1, -0.5 * (gaps - 1) * (gaps - 2) ** 2
            taps = np.where(gaps < 1, near, far * (gaps < 2))
            image = correlate1d(image, taps, axis, mode="nearest")
    return image


def _edges(photo: Array, usable: Array) -> Array:
    """Gradients of about unit length, with their angles doubled so that either side may be lit."""
    down, across = np.gradient(np.log(photo.clip(0) + 0.02 * photo.mean() + 1e-12))
    taper = np.outer(*(np.hanning(size) ** 0.25 for size in photo.shape))
    edges = (across + 1j * down) ** 2 / (across**2 + down**2 + _EDGE_CONTRAST**2)
    return (edges * usable * taper).astype(np.complex64)


def _busiest_window(brightness: Array, usable: Array) -> tuple[slice, slice]:
    size, step = np.minimum(_WINDOW_PX, usable.shape), 1 + max(usable.shape) // 256
    detail = np.abs(np.diff(np.sqrt(brightness[:, ::step, ::step].clip(0)), prepend=0)).min(axis=0)
    busy = uniform_filter(detail * usable[::step, ::step], size // step + 1, mode="constant")
    centre = np.array(np.unravel_index(busy.argmax(), busy.shape)) * step
    top, left = np.clip(centre - size // 2, 0, usable.shape - size)
    return np.s_[top : top + size[0], left : left + size[1]]
