"""Seeded random tensors on any device."""

import math

import torch
from torch import Tensor


class Random:
    """One stream of random numbers. Tensors are drawn on ``device``, plain numbers on the host."""

    def __init__(self, seed: int, device: torch.device | str = "cpu") -> None:
        self.device = torch.device(device)
        self._host = torch.Generator().manual_seed(seed)
        self._stream = torch.Generator(self.device).manual_seed(self.integer(0, 2**31))

    def number(self, low: float = 0.0, high: float = 1.0) -> float:
        return low + (high - low) * float(torch.rand((), generator=self._host))

    def integer(self, low: int, high: int) -> int:
        """From ``low`` up to and including ``high``."""
        return int(torch.randint(low, high + 1, (), generator=self._host))

    def count(self, low: int, high: int) -> int:
        """A whole number whose logarithm is uniform."""
        return min(high, int(math.exp(self.number(math.log(low), math.log(high + 1)))))

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).uniform_(low, high, generator=self._stream)

    def log_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self.uniform(math.log(low), math.log(high), *shape).exp()

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._stream, device=self.device)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def indices(self, size: int, *shape: int) -> Tensor:
        """Indices below ``size``, with repeats."""
        return torch.randint(size, shape, generator=self._stream, device=self.device)

    def permutation(self, size: int) -> Tensor:
        return torch.randperm(size, generator=self._stream, device=self.device)
