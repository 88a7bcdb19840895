"""What a mask's outline says about the surface."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, pad

from ....core.arrays import Array

_ACROSS = 40
_COARSE_ACROSS = 200


def rim_closeness(mask: Tensor) -> Tensor:
    """(H, W): about a half on the outline, fading to 0 a twentieth of the object's width inside.

    The picture's own border is no outline.
    """
    shrink = min(1.0, _ACROSS / max(1, int(mask.sum())) ** 0.5)
    size = [max(1, round(side * shrink)) for side in mask.shape]
    small = interpolate(mask[None, None].float(), size, mode="area")
    for _ in range(2):
        small = avg_pool2d(pad(small, (1, 1, 1, 1), mode="replicate"), 3, stride=1)
    return 1 - interpolate(small, mask.shape, mode="bilinear")[0, 0]


def coarse_rim(mask: Array) -> tuple[Array, int]:
    """``rim_closeness`` at every so many pixels of a mask of any size, and that stride."""
    stride = max(1, int(np.count_nonzero(mask) ** 0.5 / _COARSE_ACROSS))
    return rim_closeness(torch.from_numpy(mask[::stride, ::stride].copy())).numpy(), stride
