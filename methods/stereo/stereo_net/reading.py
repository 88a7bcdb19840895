"""A capture's pixels, in the form that the networks take."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ....core.arrays import Array
from ....core.stack import Stack
from ...training.sensor import CLIPPED


def observe(images: Any, rows: Array, columns: Array) -> tuple[Tensor, Tensor]:
    """Linear values (3, N, P) of some pixels, and which were clipped, (N, P)."""
    values = np.asarray(images[:, rows, columns], np.float32)
    value = torch.from_numpy(np.moveaxis(values, -1, 0).copy())
    if isinstance(images, Stack) and images.codes.dtype.kind == "u":
        if images.ambient is None and images.gain is None:
            return value, (value.amax(0) >= CLIPPED).float()
        codes = images.codes[:, rows, columns]
        clipped = codes.max(-1) >= CLIPPED * np.iinfo(codes.dtype).max
        return value, torch.from_numpy(clipped).float()
    # Floating-point pictures may pass 1, so only a value that stops there was clipped.
    value = value.nan_to_num_(0, 0, 0).clamp_min_(0)
    return value, ((value.amax(0) - 1).abs_() < 1e-4).float()


def spread_order(directions: Array) -> Array:
    """An order in which each light is far from those before it, whatever order they came in."""
    # The small tilt parts the ties of a symmetric rig by direction, not by place in the list.
    ties = directions @ np.array([1.3e-4, 0.7e-4, 0])
    order = [int(np.argmax(directions[:, 2] + ties))]
    nearest = np.full(len(directions), -np.inf)
    for _ in directions[1:]:
        nearest = np.maximum(nearest, directions @ directions[order[-1]])
        nearest[order[-1]] = np.inf
        order.append(int(np.argmin(nearest + ties)))
    return np.array(order)
