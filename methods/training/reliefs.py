"""Random height fields: heaps of carved lumps, and surfaces that fill the frame.

Lengths are in pixels, x runs right and y up from the picture's centre.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .randomness import Random

Field = Callable[[Tensor], Tensor]
"""Maps points (M, 2) to one value each."""
EMPTY = -1e3
"""The height where there is no surface."""


def waves(random: Random, wavelength: float, count: int = 8) -> Field:
    """Smooth noise of about unit variance, sometimes with a grain."""
    frequency = random.normal(2, count) * (math.tau / wavelength / 1.4)
    if random.number() < 0.3:
        frequency = 0.35 * frequency + random.normal(2, 1) * frequency[:1]
    phase = random.uniform(0, math.tau, count)
    return lambda points: (points @ frequency + phase).sin().sum(1) * (2 / count) ** 0.5


def _carving(random: Random, wavelength: float, slope: float) -> Field:
    """Bumps, creases, ridges or terraces."""
    noise, kind = waves(random, wavelength), random.number()
    rounding, level = random.number(0.05, 0.4), random.number(-1, 1)

    def height(points: Tensor) -> Tensor:
        value = noise(points)
        if kind < 0.45:
            value = (value.square() + rounding**2).sqrt() * (1 if kind < 0.35 else -1)
        elif kind < 0.65:
            value = ((value - level) / rounding).tanh() * 0.5
        return value * (slope * wavelength / math.tau)

    return height


def _lumps(random: Random, size: float, count: int, radius: float, spread: float) -> Field:
    """The top of a heap of tilted ellipsoids and rounded boxes."""
    centre = random.uniform(-spread, spread, count, 2) * size
    radii = (
        radius * random.log_uniform(0.45, 1.4, count, 1) * random.log_uniform(0.6, 1.8, count, 2)
    )
    angle = random.uniform(0, math.tau, count)
    axes = torch.stack([angle.cos(), angle.sin(), -angle.sin(), angle.cos()], 1).view(count, 2, 2)
    axes = axes / radii[..., None]
    depth = radii.amin(1) * random.uniform(0.6, 1.4, count)
    base = random.normal(count) * radius * random.number(0.2, 1.5)
    tilt = random.normal(count, 2) * 0.3
    boxy = random.chance(0.15, count, 1)
    fillet = radius * random.number(0.01, 0.12)

    def height(points: Tensor) -> Tensor:
        offset = points.T - centre[..., None]
        local = (axes @ offset).square()
        inside = 1 - torch.where(boxy, local.square().square().sum(1), local.sum(1))
        top = inside.clamp_min(0).sqrt() * depth[:, None] + (tilt[:, None] @ offset)[:, 0]
        top = torch.where(inside > 0, top + base[:, None], 2 * EMPTY)
        highest = top.amax(0)
        return highest + fillet * ((top - highest) / fillet).clamp_min(-20).exp().sum(0).log()

    return height


def random_relief(random: Random, size: int) -> Field:
    """A surface for a picture about ``size`` pixels across; below ``EMPTY`` where there is none."""
    kind = random.number()
    if kind < 0.72:
        count = random.count(1, 6) if kind < 0.15 else random.count(5, 28)
        radius = size * random.number(0.35, 0.6) / count**0.25
        body = _lumps(random, size, count, radius, spread=0.4 * (1 - 1 / count))
        roughness = random.number(0.05, 1.5)
    elif kind < 0.85:
        body = _carving(random, size * random.number(0.5, 1.5), random.number(0.8, 3.0))
        roughness = random.number(0.05, 0.8)
    else:
        body = _carving(random, size * random.number(0.3, 1.0), random.number(0.02, 0.3))
        roughness = random.number(0.1, 1.0)
    details = [
        _carving(random, wavelength * random.number(1, 2), slope * roughness * random.number())
        for wavelength, slope in ((18, 1.8), (9, 0.9), (5, 0.35))
        if kind >= 0.85 or random.number() < 0.7
    ]
    patchy = waves(random, size)
    floor = random.number() < 0.15
    bends = [waves(random, size * random.number(0.6, 1.5)) for _ in range(2)]
    bending = size * random.number(0, 0.07)

    def height(points: Tensor) -> Tensor:
        shape = body(points + bending * torch.stack([bend(points) for bend in bends], 1))
        shape = shape.clamp_min(-0.3 * size) if floor and kind < 0.72 else shape
        return shape + (2 * patchy(points) + 1).sigmoid() * sum(d(points) for d in details)

    return height
