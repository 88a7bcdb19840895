"""The Lambertian fit that shadows and highlights do not pull.

Values are (N, P) for N lights and P pixels. Light vectors are (N, 3), or (3, N, P) when they differ
from pixel to pixel. The answer is (3, P): each normal times its albedo.
"""

import numpy as np

from ...core.arrays import Array, unit
from ...core.colour import grey
from .least_squares import facing_where_dark, fit_albedo

ROUNDS = 12
# Shadows keep a little weight, so that a pixel with under three lights still has an answer.
_SHADOW_WEIGHT = np.float32(1e-3)
_SHADOW_LEVEL = 0.1
_SHADOW_INTERVAL = 3
_NOISE_FLOOR = 2e-3
_UPPER = np.triu_indices(3)


def shade(vectors: Array, scaled_normals: Array) -> Array:
    if vectors.ndim == 2:
        return vectors @ scaled_normals
    return np.einsum("inp,ip->np", vectors, scaled_normals)


def lit_weights(values: Array) -> Array:
    """1 where a light reaches a pixel, and nearly 0 where it is far darker than usual."""
    usual = np.minimum(values, 2 * values.mean(axis=0)).mean(axis=0)
    return np.maximum((values > _SHADOW_LEVEL * usual).astype(np.float32), _SHADOW_WEIGHT)


def fit_weighted(values: Array, vectors: Array, weights: Array) -> Array:
    """Weighted least squares, with each pixel's 3x3 system solved in closed form."""
    if vectors.ndim == 2:
        system = (vectors[:, _UPPER[0]] * vectors[:, _UPPER[1]]).T @ weights
        x, y, z = vectors.T @ (weights * values)
    else:
        weighted = vectors * weights
        system = np.einsum("inp,jnp->ijp", weighted, vectors)[_UPPER]
        x, y, z = np.einsum("inp,np->ip", weighted, values)
    system = system.astype(np.float64)
    system[[0, 3, 5]] += 2e-7 * (system[0] + system[3] + system[5]) + 1e-30
    a, b, c, d, e, f = system
    xx, xy, xz = d * f - e * e, c * e - b * f, b * e - c * d
    yy, yz, zz = a * f - c * c, b * c - a * e, a * d - b * b
    answer = np.array(
        [xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z]
    )
    return (answer / (a * xx + b * xy + c * xz)).astype(values.dtype)


def fit_l1(values: Array, vectors: Array, rounds: int = ROUNDS) -> Array:
    """Least absolute error over the lit observations, by iterated reweighting."""
    return _reweighted(values, vectors, rounds)[0]


def solve_l1(values: Array, vectors: Array, rounds: int = ROUNDS) -> dict[str, Array]:
    """The normal, albedo and residual of (N, P, 3) values under lights of intensity 1."""
    scaled, weights = _reweighted(grey(values), vectors, rounds)
    normal = facing_where_dark(unit(scaled.T))
    shading = np.maximum(shade(vectors, normal.T), 0)
    return {"normal": normal, **fit_albedo(values, shading, weights)}


def _reweighted(values: Array, vectors: Array, rounds: int) -> tuple[Array, Array]:
    level = np.maximum(np.abs(values).mean(axis=0), 1e-20)
    values = values / level
    weights = lit = lit_weights(values)
    scaled = fit_weighted(values, vectors, weights)
    for turn in range(rounds):
        weights = shade(vectors, scaled)
        if turn % _SHADOW_INTERVAL == 0:
            # A light behind the surface predicts darkness, however far behind it is.
            reached = lit * (weights > 0) + _SHADOW_WEIGHT
        weights -= values
        np.abs(weights, out=weights)
        weights += _NOISE_FLOOR
        np.divide(reached, weights, out=weights)
        scaled = fit_weighted(values, vectors, weights)
    return scaled * level, weights
