"""Random light rigs, of the kinds that people build."""

import math

import torch
from torch import Tensor

from .randomness import Random


def direction(cos_polar: Tensor, azimuth: Tensor) -> Tensor:
    """Unit vectors from their angles about the view axis."""
    sin_polar = (1 - cos_polar.square()).clamp_min(0).sqrt()
    return torch.stack([sin_polar * azimuth.cos(), sin_polar * azimuth.sin(), cos_polar], -1)


def unit(vector: Tensor, dim: int = -1) -> Tensor:
    return vector * (vector.square().sum(dim, keepdim=True) + 1e-20).rsqrt()


def random_rigs(random: Random, rigs: int, lights: int, off_centre: float = 0.2) -> Tensor:
    """Unit light directions, (rigs, lights, 3): domes, flat panels and rings.

    The share ``off_centre`` of them is tilted away from the camera by up to 50 degrees.
    """
    narrow = random.chance(0.5, rigs, 1)
    reach = torch.where(narrow, random.uniform(25, 55, rigs, 1), random.uniform(45, 88, rigs, 1))
    reach = reach.deg2rad()

    # Half of the rigs are laid out evenly, as a built one is; the others as a hand-held lamp is.
    order = torch.arange(lights, device=random.device)
    even = random.chance(0.5, rigs, 1)
    jitter = random.uniform(0, 1, 2, rigs, lights)
    first = torch.where(even, (order + jitter[0]) / lights, jitter[0])
    second = torch.where(even, (order * 0.618034 + jitter[1] / lights) % 1, jitter[1])

    dome = direction(1 - first * (1 - reach.cos()), 2 * math.pi * second)
    width = (0.85 * reach).clamp_max(1.0).tan()
    height = width * random.uniform(0.5, 1, rigs, 1)
    panel = torch.stack([(2 * first - 1) * width, (2 * second - 1) * height, first * 0 + 1], -1)
    wobble = random.uniform(0, 1, rigs, 1).square() * 0.4 * second
    ring = direction((reach.clamp_max(1.3) * (1 - wobble)).cos(), 2 * math.pi * first)
    kind = random.uniform(0, 1, rigs, 1, 1)
    x, y, z = torch.where(kind < 0.45, dome, torch.where(kind < 0.85, unit(panel), ring)).unbind(-1)

    tilt = torch.where(random.chance(off_centre, rigs, 1), 0.87, 0.08)
    tilt = tilt * random.uniform(0, 1, rigs, 1)
    x, z = x * tilt.cos() + z * tilt.sin(), (z * tilt.cos() - x * tilt.sin()).abs()
    spin = random.uniform(0, 2 * math.pi, rigs, 1)
    return torch.stack([x * spin.cos() - y * spin.sin(), x * spin.sin() + y * spin.cos(), z], -1)
