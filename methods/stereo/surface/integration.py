"""Height from normals: three integrators, each for either camera.

Height is in pixels. Under perspective the same equations hold for -focal * log(depth), once the
normal's z is replaced by its component along the pixel's ray.
"""

from typing import NamedTuple

import numpy as np

from ....core.arrays import Array
from ....core.camera import Camera
from ....core.progress import track
from .poisson import Grid, divergence

# Slopes beyond about 87 degrees are noise, and would throw up spikes.
_LEAST_FACING = 0.05
_TOLERANCE = 1e-4
_MOST_STEPS = 5000
_BILATERAL_ROUNDS = 150
_BILATERAL_STEPS = 16
_BILATERAL_SETTLED = 1e-4


class Slopes(NamedTuple):
    """(H, W) arrays: height rises by ``across / facing`` a column and ``down / facing`` a row."""

    across: Array
    down: Array
    facing: Array


def slopes_of(normal: Array, camera: Camera | None) -> Slopes:
    x, y, facing = (normal[..., axis].astype(np.float32) for axis in range(3))
    if camera is not None and camera.focal_px is not None:
        (focal_x, focal_y), (centre_x, centre_y) = camera.focal_px, camera.centre_px
        facing -= x * ((np.arange(camera.width, dtype=np.float32) + 0.5 - centre_x) / focal_x)
        rows = np.arange(camera.height, dtype=np.float32)[:, None]
        facing += y * ((rows + 0.5 - centre_y) / focal_y)
        y *= focal_x / focal_y
    return Slopes(np.negative(x, out=x), y, facing)


def frankot_chellappa(slopes: Slopes, mask: Array) -> Array:
    """The nearest integrable surface in a Fourier basis (Frankot and Chellappa 1988).

    Sine and cosine transforms mirror the picture, so that it keeps its tilt and does not wrap.
    """
    from scipy.fft import dct, dst, idctn

    scale = mask / np.maximum(slopes.facing, _LEAST_FACING)
    height, width = mask.shape
    down = np.arange(height, dtype=np.float32)[:, None] * np.float32(np.pi / height)
    across = np.arange(width, dtype=np.float32) * np.float32(np.pi / width)
    spectrum = np.zeros(mask.shape, np.float32)
    spectrum[:, 1:] -= across[1:] * dct(dst(slopes.across * scale, axis=1), axis=0)[:, :-1]
    spectrum[1:] -= down[1:] * dct(dst(slopes.down * scale, axis=0), axis=1)[:-1]
    return idctn(spectrum / np.maximum(across**2 + down**2, 1e-20))


def horn_brooks(slopes: Slopes, mask: Array) -> Array:
    """The least-squares surface, with free boundaries on any mask (Horn and Brooks 1986).

    The step between two pixels follows their mean normal, which is exact on a sphere.
    """
    joined = _edges(mask)
    rises = []
    for axis, rise, edge in zip((1, 0), slopes[:2], joined, strict=True):
        facing = np.maximum(_with_next(slopes.facing, axis), 2 * _LEAST_FACING)
        rises.append(_with_next(rise, axis) / facing * edge)
    load = divergence(*rises)
    del rises, facing
    return Grid(*joined).solve(load, np.zeros_like(load), _TOLERANCE, _MOST_STEPS)


def bilateral(slopes: Slopes, mask: Array, sharpness: float = 2.0) -> Array:
    """A surface that keeps depth jumps (Cao, Santo, Shi, Okura and Matsushita 2022).

    Each pixel trusts the neighbour, ahead or behind, to which the surface steps less.
    """
    joined = _edges(mask)
    facing = np.maximum(slopes.facing, _LEAST_FACING / 5)
    ahead = [np.full(mask.shape, 0.5, np.float32)] * 2
    height, energy = np.zeros(mask.shape, np.float32), np.inf
    for _ in track(range(_BILATERAL_ROUNDS), "Integrating"):
        stiffness, pulls = [], []
        for axis, rise, edge, trust in zip((1, 0), slopes[:2], joined, ahead, strict=True):
            forward, backward = trust * facing, (1 - trust) * facing
            stiffness.append(edge * (forward * facing + np.roll(backward * facing, -1, axis)))
            pulls.append(edge * (forward * rise + np.roll(backward * rise, -1, axis)))
        steps = _BILATERAL_STEPS if energy < np.inf else 10 * _BILATERAL_STEPS
        height = Grid(*stiffness).solve(divergence(*pulls), height, 1e-2, steps)
        previous, energy, ahead = energy, 0.0, []
        for axis, rise, edge in zip((1, 0), slopes[:2], joined, strict=True):
            step = (np.roll(height, -1, axis) - height) * edge
            forward, backward = facing * step, facing * np.roll(step, 1, axis)
            trust = 0.5 + 0.4999 * np.tanh(sharpness / 2 * (backward**2 - forward**2))
            energy += float((trust * edge * (forward - rise) ** 2).sum())
            energy += float(((1 - trust) * np.roll(edge, 1, axis) * (backward - rise) ** 2).sum())
            ahead.append(trust)
        if abs(previous - energy) <= _BILATERAL_SETTLED * energy + 1e-9 * mask.size:
            break
    return height


def _edges(mask: Array) -> tuple[Array, Array]:
    across, down = np.zeros(mask.shape, np.float32), np.zeros(mask.shape, np.float32)
    across[:, :-1] = mask[:, :-1] & mask[:, 1:]
    down[:-1] = mask[:-1] & mask[1:]
    return across, down


def _with_next(values: Array, axis: int) -> Array:
    return values + np.roll(values, -1, axis)
