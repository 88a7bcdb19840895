"""The basis images for known lights, and the lights for known basis images.

In each channel a pixel has five unknowns: a vector whose product with the sun's direction is the
sun basis, the sky basis, and the sunlight that bounces in. One day's photos cannot fix all five,
so what they leave open stays as the pixel's rough normal suggests.
"""

import numpy as np

from ...core.arrays import Array
from .hypotheses import LIT, ODD
from .illumination import BOUNCE_TINT, Illumination, ambient_shares

UNKNOWNS = 5
SKY, BOUNCE = 3, 4
_PRIOR_SPREAD = np.array([0.1, 0.1, 0.1, 0.2, 0.04])
"""As shares of the albedo."""
_SUN_NOISE, _SHADE_NOISE = 0.02, 0.3
_ODD_WEIGHT = 1e-4
_CHUNK = 8192
_SETTLED = 1e-3


def solve_basis(
    pixels: Array, normals: Array, states: Array, light: Illumination, noise: float
) -> Array:
    """(5, 3, P) unknowns from (N, 3, P) values, (3, P) rough normals and (N, P) states."""
    sunward, ambient = _rows(light)
    shade = light.sky * 0.6 + light.level_sun * 0.06
    typical = light.level_sun / 2 + light.sky
    shade_weight = 1 / ((_SHADE_NOISE * shade) ** 2 + 2 * noise**2 * typical * shade)
    lit_weight = 1 / (1 / shade_weight + (_SUN_NOISE * light.sun) ** 2 + 2 * (noise * typical) ** 2)
    # By state, photo and channel.
    rows = np.stack([sunward + ambient, ambient, sunward / 2 + ambient])
    weights = np.stack([lit_weight, shade_weight, lit_weight * _ODD_WEIGHT])
    information = np.einsum("snc,snci,sncj->sncij", weights, rows, rows).reshape(3 * len(light), -1)
    pulling = (weights[..., None] * rows).astype(np.float32)
    salt = np.random.default_rng(0).integers(2**62, size=len(light))

    unknowns = np.empty((UNKNOWNS, *pixels.shape[1:]), np.float32)
    for start in range(0, pixels.shape[2], _CHUNK):
        part = np.s_[..., start : start + _CHUNK]
        is_state = states[part] == np.arange(3)[:, None, None]
        # Pixels that are lit in the same photos have the same equations.
        _, firsts, patterns = np.unique(salt @ states[part], return_index=True, return_inverse=True)
        sums = is_state[..., firsts].reshape(-1, len(firsts)).T @ information
        inverses = np.linalg.inv(
            sums.reshape(-1, 3, UNKNOWNS, UNKNOWNS) + np.diag(_PRIOR_SPREAD**-2)
        )
        inverses = inverses.transpose(1, 2, 3, 0).astype(np.float32)
        open_sky, bounced = ambient_shares(normals[part][2])
        reach = is_state[LIT] + np.float32(0.5) * is_state[ODD]
        facing = light.directions.astype(np.float32) @ normals[part]
        for channel in range(3):
            values = pixels[part][:, channel]
            guess = np.vstack([normals[part], open_sky, bounced * BOUNCE_TINT[channel]])
            sun = light.sun[:, channel, None].astype(np.float32)
            lighting = ambient[:, channel].astype(np.float32) @ guess
            expected = lighting + sun * reach * facing.clip(0)
            weight = weights[..., channel].astype(np.float32)[
                states[part], np.arange(len(sun))[:, None]
            ]
            albedo = (weight * expected * values).sum(axis=0) / (weight * expected**2).sum(axis=0)
            misses = values - albedo * (lighting + sun * reach * facing)
            pull = pulling[:, :, channel].reshape(-1, UNKNOWNS).T @ (is_state * misses).reshape(
                -1, len(albedo)
            )
            change = np.einsum("ijp,jp->ip", inverses[channel].take(patterns, axis=2), pull)
            unknowns[part][:, channel] = albedo * guess + change
    np.maximum(unknowns[SKY:], 0, out=unknowns[SKY:])
    return unknowns


def refine_lights(
    pixels: Array, normals: Array, states: Array, light: Illumination, noise: float, rounds: int
) -> tuple[Illumination, int]:
    """Solve in turn for the basis and for the lights. Also returns how many rounds that took."""
    for done in range(rounds):
        unknowns = solve_basis(pixels, normals, states, light, noise)
        direct = np.einsum("ni,icp->ncp", light.directions, unknowns[:3]).clip(0)
        sunlit = (
            direct * (states == LIT)[:, None] + light.directions[:, 2:, None] * unknowns[BOUNCE]
        )
        parts = np.stack([sunlit * light.sun[..., None], unknowns[SKY] * light.sky[..., None]])
        total = parts.sum(axis=0) + 0.05 * pixels.mean(axis=2, keepdims=True)
        parts, misses = parts / total, (pixels - parts.sum(axis=0)) / total
        spread = np.where(states == LIT, 2 * _SUN_NOISE, _SHADE_NOISE)[:, None] + noise
        weighted = parts * (states != ODD)[:, None] / (spread**2 + misses**2)
        # The damping holds a light still that no pixel shows, as under a cloud.
        curvature = np.einsum("incp,jncp->ncij", weighted, parts) + pixels.shape[2] * np.eye(2)
        step = np.linalg.solve(curvature, np.einsum("incp,ncp->nci", weighted, misses)[..., None])
        light = light.scaled(*np.exp(np.moveaxis(step[..., 0], 2, 0)))
        if np.abs(step).max() < _SETTLED:
            return light, done + 1
    return light, rounds


def _rows(light: Illumination) -> tuple[Array, Array]:
    """(N, 3, 5) factors on the unknowns: of direct sunlight, and of all other light."""
    sunward, ambient = np.zeros((2, len(light), 3, UNKNOWNS))
    sunward[..., :3] = light.sun[..., None] * light.directions[:, None]
    ambient[..., SKY], ambient[..., BOUNCE] = light.sky, light.level_sun
    return sunward, ambient
