"""Photometric stereo with unknown lights.

A rank-3 factorisation (Hayakawa 1994) gives normals up to a 3x3 transform. Integrability (Yuille
and Snow 1997) narrows that to a bas-relief transform, which diffuse maxima fix (Papadhimitri and
Favaro 2014). Reweighting stands in for the last paper's robust PCA.
"""

import numpy as np

from ...core.arrays import Array, unit
from ...core.colour import grey
from ...core.errors import UnshadeError, warn
from ...core.lights import Lights
from ...core.sample import Sample
from .bas_relief import diffuse_maxima, relief_from_equal_lights, relief_from_maxima
from .l1 import solve_under
from .light_fitting import coloured_lights_of, factorise, light_colours, some_pixels
from .method_settings import UncalibratedSettings
from .observations import check_spread
from .regions import bounding_box, eroded
from .resampling import blurred, reduced, reduction_step
from .robust import fit_l1
from .surface.height import integrate

_WORKING_PIXELS = 60_000
_BLUR_SHARE = 0.01
_LEAST_THIRD_COMPONENT = 1e-3


def solve(sample: Sample, settings: UncalibratedSettings) -> Sample:
    """Any lights that the sample has are ignored, and the estimated ones go on the result."""
    if (count := len(sample.layers["images"])) < 3:
        raise UnshadeError(f"normals need three or more photos, not {count}: shoot six or more")
    values = some_pixels(sample)
    strengths = np.linalg.svd(grey(values), compute_uv=False)
    if len(strengths) < 3 or strengths[2] < _LEAST_THIRD_COMPONENT * strengths[0]:
        raise UnshadeError(
            "the photos are too alike to find the lights from: the object is flat or the lights "
            "lie in one plane; reshoot with lights all around it, or with a mirror ball"
        )
    vectors = factorise(grey(values))

    small = reduced(sample, reduction_step(int(sample.mask.sum()), _WORKING_PIXELS))
    images = grey(small.layers["images"])
    level = images.mean(axis=0)
    mask = small.mask & (level > 0.05 * np.quantile(level[small.mask], 0.95))
    box = bounding_box(mask)
    images, mask = images[(slice(None), *box)], mask[box]
    field = np.zeros((*mask.shape, 3))
    field[mask] = fit_l1(images[:, mask], vectors, 8).T

    def transformed(matrix: Array) -> tuple[Array, Array]:
        return field @ matrix.T, vectors @ np.linalg.inv(matrix)

    field, vectors = transformed(_integrable_transform(field, mask))
    relief = relief_from_maxima(*diffuse_maxima(field, vectors, mask), vectors)
    if relief is None:
        warn("too few points face a light, so the lights are taken as equally bright")
        relief = relief_from_equal_lights(vectors)
    field, vectors = transformed(relief)
    if _bulges(unit(field), mask) == settings.concave:
        vectors = vectors * (-1, -1, 1)
    lights = Lights(*coloured_lights_of(vectors, light_colours(values), 1.0))
    check_spread(lights.directions)
    return solve_under(sample, lights)


def _integrable_transform(field: Array, mask: Array) -> Array:
    """A matrix that turns pseudo-normals into the normals of some surface that faces the camera."""
    strengths, axes = np.linalg.eigh(unit(field[mask]).T @ unit(field[mask]))
    whitening = axes.T / np.sqrt(np.maximum(strengths, 1e-12))[:, None]
    sigma = max(1.0, _BLUR_SHARE * np.sqrt(mask.sum()))
    smooth = blurred(unit(field) @ whitening.T, mask, sigma).astype(np.float64)
    inner = eroded(mask, 2)
    if inner.sum() < 20:
        raise UnshadeError("the object covers too few pixels to find the lights from")
    down, across = (np.cross(smooth, change)[inner] for change in np.gradient(smooth, axis=(0, 1)))
    equations = np.hstack([-down, -across])
    # Creases and depth jumps give large equations that hold for no surface.
    size = np.linalg.norm(equations, axis=1)
    equations /= (size + np.median(size) + 1e-12)[:, None]
    weights = np.ones(len(equations))
    for _ in range(20):
        answer = np.linalg.eigh((equations.T * weights) @ equations)[1][:, 0]
        error = equations @ answer
        weights = 1 / (error**2 + np.median(error**2) * 4 + 1e-20)
    u, v = answer[:3], answer[3:]
    matrix = np.linalg.pinv(np.column_stack([-v, u, np.cross(u, v)])) @ whitening
    if np.linalg.cond(matrix) > 1e8:
        raise UnshadeError("the shape is too plain to find the lights from: add a mirror ball")
    # Of all the bas-relief transforms, start from one with level and moderate slopes.
    normals = field[mask] @ matrix.T
    slopes = normals[:, :2] / np.where(normals[:, 2:] == 0, 1, normals[:, 2:])
    middle = np.median(slopes, axis=0)
    matrix[:2] -= middle[:, None] * matrix[2]
    matrix[2] *= np.sign(np.median(normals[:, 2])) * 2 * np.median(np.abs(slopes - middle))
    return matrix


def _bulges(normal: Array, mask: Array) -> bool:
    """Whether the surface stands nearer the camera than its outline does."""
    height = integrate(normal, mask)
    return bool(height[mask].mean() > height[mask & ~eroded(mask)].mean())
