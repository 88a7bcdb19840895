"""Fitting lights to a few thousand pixels whose normals are unknown too."""

import numpy as np

from ...core.arrays import Array, unit
from ...core.colour import grey
from ...core.errors import UnshadeError
from ...core.sample import Sample
from .resampling import scattered_pixels
from .robust import fit_l1, fit_weighted, lit_weights, shade

# Real misfit is shared between neighbours, so the pixels count as only this many against a prior.
_INDEPENDENT_PIXELS = 30
_INTENSITY_SPREAD = (0.02, 1.0)
_FREE_ROUNDS = 5
_LEAST_NOISE = 0.005
_SETTLED = 1e-4


def some_pixels(sample: Sample, most: int = 3000) -> Array:
    """(N, P, 3) values of pixels spread over the object, without those that are nearly black."""
    rows, columns = scattered_pixels(sample.mask, most)
    values = sample.layers["images"][:, rows, columns]
    level = grey(values).mean(axis=0)
    if not (level > 0).any():
        raise UnshadeError("the photos are black where the mask is")
    return values[:, level > 0.05 * np.quantile(level, 0.95)]


def factorise(values: Array, rounds: int = 12) -> Array:
    """(N, 3) light vectors, up to a 3x3 transform, from a robust rank-3 fit to (N, P) values."""
    values = _levelled(values)
    lit = lit_weights(values)
    vectors = np.linalg.eigh(values @ values.T)[1][:, :-4:-1]
    scaled = fit_weighted(values, vectors, lit)
    for _ in range(rounds):
        weights, _ = _trust(values, vectors @ scaled, lit)
        vectors = np.linalg.qr(fit_weighted(values.T, scaled.T, weights.T).T)[0]
        scaled = fit_weighted(values, vectors, weights)
    return vectors.astype(np.float32)


def refine_lights(
    values: Array, vectors: Array, direction_spread: float = 0.0, rounds: int = 30
) -> Array:
    """Light vectors rescaled to fit (N, P) values, and turned if their spread in radians is given.

    Gauss-Newton steps on the lights, with every normal eliminated. What the photos leave open, as
    on a flat object, stays as given. Vectors that differ from pixel to pixel are only rescaled.
    """
    values, given = _levelled(values), vectors.astype(np.float64)
    lit = lit_weights(values)
    count = len(values)
    spreads = [_INTENSITY_SPREAD[1]] + [direction_spread] * (2 if direction_spread else 0)
    moves = np.zeros((count, len(spreads)))
    # Each light's own frame: along it, then two ways across it.
    frames = np.linalg.svd(given[:, None])[2] if direction_spread else np.empty((count, 0, 3))
    across = frames[:, 1:] * np.linalg.norm(given, axis=1)[:, None, None] if frames.size else frames
    vectors, scaled = given, fit_l1(values, given, 5)
    for turn in range(rounds):
        weights, noise = _trust(values, shade(vectors, scaled), lit)
        scaled = fit_weighted(values, vectors, weights)
        shading = shade(vectors, scaled)
        changes = np.concatenate(
            [shading[:, None], np.exp(moves[:, :1, None]) * across @ scaled], 1
        )
        if turn >= _FREE_ROUNDS:
            # Lamps that turn out to be nearly as given are held there more firmly.
            spreads[0] = float(np.clip(moves[:, 0].std(), *_INTENSITY_SPREAD))
        prior = np.tile(np.power(spreads, -2.0), count)
        stiffness = prior * max(noise, _LEAST_NOISE) ** 2 * values.shape[1] / _INDEPENDENT_PIXELS
        system = _reduced_system(vectors, weights, changes) + np.diag(stiffness)
        pull = np.einsum("nkp,np->nk", changes, weights * (values - shading)).ravel()
        step = np.linalg.solve(system, pull - stiffness * moves.ravel()).reshape(moves.shape)
        step[:, 0] -= step[:, 0].mean()
        moves += step / max(1, 2 * np.abs(step).max())
        turned = given + np.einsum("nk,nki->ni", moves[:, 1:], across) if frames.size else given
        vectors = turned * np.exp(moves[:, :1])
        scaled = fit_weighted(values, vectors, weights)
        if turn > _FREE_ROUNDS and np.abs(step).max() < _SETTLED:
            break
    return vectors.astype(np.float32)


def light_colours(values: Array) -> Array:
    """(N, 3) tints that leave brightness alone, taking the lights as white on average."""
    brightness = grey(values)
    weights = lit_weights(brightness) * (brightness < 2 * np.median(brightness, axis=0) + 1e-12)
    chroma = np.einsum("np,npc->pc", weights, values)
    chroma /= np.maximum(grey(chroma), 1e-20)[:, None]
    seen, expected = np.einsum("np,npc->nc", weights, values), (weights * brightness) @ chroma
    return np.clip(np.divide(seen, expected, out=np.ones_like(seen), where=expected > 0), 0.05, 20)


def coloured_lights_of(vectors: Array, tints: Array, mean_level: float) -> tuple[Array, Array]:
    """Directions and RGB intensities from (N, 3) light vectors."""
    levels = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    levels = np.maximum(levels / levels.mean(), 1e-4) * mean_level
    return unit(vectors).astype(np.float32), (levels * tints).astype(np.float32)


def _levelled(values: Array) -> Array:
    """Dark and bright pixels made to count alike."""
    return values.astype(np.float64) / np.maximum(values.mean(axis=0), 1e-20)


def _trust(values: Array, shading: Array, lit: Array) -> tuple[Array, float]:
    """Cauchy weights, and the typical error that they are scaled to."""
    error = values - shading
    weights = lit * np.where(shading > 0, 1, 1e-3)
    telling = np.abs(error[weights == 1])
    noise = 1.5 * float(np.median(telling)) + 1e-4 if telling.size else 1.0
    return weights / (1 + (error / (2 * noise)) ** 2), noise


def _reduced_system(vectors: Array, weights: Array, changes: Array) -> Array:
    """The lights' normal equations, less what each pixel's own normal can absorb."""
    count, ways, pixels = changes.shape
    each = vectors.T if vectors.ndim == 3 else np.broadcast_to(vectors, (pixels, count, 3))
    weighted = each * weights.T[..., None]
    own = weighted.swapaxes(1, 2) @ each
    own += np.eye(3) * (1e-9 * np.trace(own, axis1=1, axis2=2)[:, None, None] + 1e-30)
    whitened = np.linalg.inv(np.linalg.cholesky(own)) @ weighted.swapaxes(1, 2)
    absorbed = (whitened[..., None] * changes.transpose(2, 0, 1)[:, None]).reshape(3 * pixels, -1)
    system = -(absorbed.T @ absorbed).reshape(count, ways, count, ways)
    lights = np.arange(count)
    system[lights, :, lights] += (changes * weights[:, None]) @ changes.swapaxes(1, 2)
    return system.reshape(count * ways, -1)
