"""Woodham's photometric stereo (1980), over all lights."""

import numpy as np

from ...core.arrays import Array, unit
from ...core.colour import grey
from ...core.sample import Sample
from ..entry import NoSettings
from .observations import distant_lights, solve_pixels


def solve(sample: Sample, settings: NoSettings) -> Sample:
    """Fit one normal to each pixel's grey values, then one albedo to each colour channel."""
    lights = distant_lights(sample)
    inverse = np.linalg.pinv(lights.directions)

    def solve_band(pixels: Array) -> dict[str, Array]:
        values = pixels / lights.intensities[:, None]
        normal = facing_where_dark(unit((inverse @ grey(values)).T))
        return {"normal": normal, **fit_albedo(values, lights.directions @ normal.T)}

    return Sample(solve_pixels(sample, solve_band))


def facing_where_dark(normal: Array) -> Array:
    """Pixels that no light reaches have no normal; let them face the camera."""
    return np.where(normal.any(axis=-1, keepdims=True), normal, np.array([0, 0, 1], np.float32))


def fit_albedo(values: Array, shading: Array, weights: Array | None = None) -> dict[str, Array]:
    """The albedo that best scales (N, P) shading to (N, P, 3) values, and what it leaves over."""
    shading = np.maximum(shading, 0)
    weighted = shading if weights is None else shading * weights
    energy = np.maximum(np.einsum("np,np->p", weighted, shading), 1e-20)
    albedo = (weighted.T[:, None] @ values.swapaxes(0, 1))[:, 0] / energy[:, None]
    measured = grey(values)
    error: Array = measured - shading * grey(albedo)
    signal = np.maximum(np.einsum("np,np->p", measured, measured), 1e-20)
    residual = np.sqrt(np.einsum("np,np->p", error, error) / signal)
    return {"albedo": np.maximum(albedo, 0), "residual": residual[:, None]}
