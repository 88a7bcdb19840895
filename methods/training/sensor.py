"""What a real capture does to ideal pixel values: miscalibration, stray light, noise, clipping."""

import torch
from torch import Tensor

from .randomness import Random
from .rigs import unit

CLIPPED = 0.98
"""A channel at or above this share of the sensor's range is taken to be clipped."""


def _strength(random: Random, most: float, groups: int) -> Tensor:
    """A fault's size in each group, (G, 1, 1, 1): often small, sometimes absent."""
    return most * random.uniform(-0.2, 1, groups, 1, 1, 1).clamp_min(0) ** 1.5


def miscalibrate(random: Random, light: Tensor) -> Tensor:
    """The directions, (G, N, 3), that a calibration would report for these lights."""
    return unit(light + random.normal(*light.shape) * _strength(random, 0.025, len(light))[:, 0])


def photograph(random: Random, value: Tensor, light: Tensor) -> tuple[Tensor, Tensor]:
    """Record G groups of P pixels, (G, P, N, 3), each with its own camera and lights (G, N, 3).

    Returns the values divided again by exposure and lamp power, and which of them clipped.
    """
    groups, pixels, lights, _ = value.shape
    each = groups, 1, 1, 1
    level = value.mean(2, keepdim=True)

    # Lamps flicker, and are never quite even across the scene.
    flicker = random.normal(groups, 1, lights, 1) * _strength(random, 0.05, groups)
    falloff = (light @ random.normal(groups, 3, 1))[:, None] * _strength(random, 0.08, groups)
    tint = random.normal(groups, 1, lights, 3) * _strength(random, 0.015, groups)
    stray = _strength(random, 0.12, groups) * random.chance(0.6, *each)
    stray = stray * (1 + 0.2 * random.normal(groups, 1, lights, 1)) * level
    value = value * (1 + flicker + falloff + tint).clamp_min(0.5) + stray

    typical = value[..., 1:2].sqrt().mean((1, 2), keepdim=True).square()
    power = (random.uniform(-1, 1, groups, 1, lights, 1) * _strength(random, 1.2, groups)).exp()
    gain = random.log_uniform(0.015, 0.6, *each) / (typical + 1e-4) * power
    raw = value * gain
    shot, read = random.log_uniform(1e-6, 2e-4, *each), random.log_uniform(3e-5, 1.5e-3, *each)
    grain = random.uniform(-1.73, 1.73, groups, pixels, lights, 3)
    raw = (raw + grain * (raw.clamp_min(0) * shot + read.square()).sqrt()).clamp(0, 1)

    depth = random.uniform(0, 1, *each)
    display = ((raw.sqrt() * 255).round() / 255).square()
    raw = torch.where(
        depth < 0.2, display, torch.where(depth < 0.27, (raw * 255).round() / 255, raw)
    )
    raw = torch.where(random.chance(0.1, *each), raw[..., 1:2], raw)
    return raw / gain, raw.amax(-1) >= CLIPPED
