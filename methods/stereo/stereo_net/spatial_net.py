"""The spatial stage: neighbours correct what a pixel could not tell alone.

A small residual network chooses how much of each neighbour's normal and material to take, and adds
a free correction. Nothing in it looks farther than ``HALO`` pixels, so tiles are exact.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad

from .pixel_net import MATERIAL_CHANNELS, PixelEstimate
from .planes import facing, turn

_DILATIONS = 1, 2, 4, 1
HALO = 1 + sum(dilation + 1 for dilation in _DILATIONS)
_NEIGHBOURS = (0, 1), (0, -1), (-1, 0), (1, 0), (0, 2), (0, -2), (-2, 0), (2, 0)
_NEIGHBOURS_REACH = 2
_FEATURES = 36
_FIELD_SIZES = [3, 3, 3, 3, MATERIAL_CHANNELS, 1, 3, 1, 1]
FIELD_CHANNELS = sum(_FIELD_SIZES)


class Fields(NamedTuple):
    """The per-pixel stage's results by name, channels first. All are 0 off the object."""

    normal: Tensor
    start: Tensor
    previous: Tensor
    spread: Tensor
    material: Tensor
    log_scale: Tensor
    colour: Tensor
    brief: Tensor
    mask: Tensor

    @classmethod
    def unpack(cls, packed: Tensor) -> "Fields":
        return cls(*packed.split(_FIELD_SIZES))


def pack(found: PixelEstimate, brief: bool) -> Tensor:
    """The fields of P pixels as one (C, P) tensor."""
    ones = torch.ones_like(found.scale)[None]
    normals = found.normals[-1], found.normals[0], found.normals[-2]
    log_scale = found.scale.log()[None]
    rest = found.spread, found.material, log_scale, found.colour, ones * brief, ones
    return torch.cat(Fields(*normals, *rest))


def quarter_turn(packed: Tensor) -> Tensor:
    """The fields, (C, B, H, W), of the same scenes turned anticlockwise."""
    f, zero, one = Fields.unpack(packed.rot90(1, (2, 3))), packed.new_zeros(()), packed.new_ones(())
    normals = (turn(vector, zero, one) for vector in f[:3])
    return torch.cat([*normals, f.spread[:1], -f.spread[1:], *f[4:]])


class SpatialEstimate(NamedTuple):
    normal: Tensor
    material: Tensor
    log_error: Tensor


def _differences(values: Tensor, mask: Tensor, count: int) -> Tensor:
    """(count, C, B, H, W): each neighbour minus the pixel, or 0 where there is no neighbour."""
    reach, (height, width) = _NEIGHBOURS_REACH, mask.shape[-2:]
    padded = pad(torch.cat([values, mask]), (reach,) * 4)
    shifted = torch.stack(
        [
            padded[..., reach + down :, reach + right :][..., :height, :width]
            for down, right in _NEIGHBOURS[:count]
        ]
    )
    return (shifted[:, :-1] - values) * shifted[:, -1:]


def _squashed(values: Tensor, knee: float) -> Tensor:
    return values * (values.abs() + knee).rsqrt()


def _describe(f: Fields, steps: Tensor) -> Tensor:
    """Features that do not depend on the exposure. ``steps`` are the normal's four nearest."""
    right, left, up, down = steps
    along_x, along_y = right - left, up - down
    x, y, z = f.normal
    curl = z * (along_y[0] - along_x[1]) - x * along_y[2] + y * along_x[2]
    levels = torch.cat([f.log_scale, f.log_scale + f.material[:1], f.colour[:1] - f.colour[2:]])
    contrast = _differences(levels, f.mask, 4)
    features = [
        2 * f.normal,
        2 * _squashed(f.start[:2] - f.normal[:2], 0.1),
        4 * _squashed(f.previous[:2] - f.normal[:2], 0.05),
        f.spread[:1] + 2.5,
        _squashed(f.spread[1:], 1),
        _squashed(f.material, 1),
        f.brief,
        f.mask,
        3
        * _squashed(torch.cat([steps[:, :2].flatten(0, 1), steps[:, :2].sum(0), curl[None]]), 0.05),
        _squashed(torch.cat([contrast[:, 0], contrast[:, 1:].abs().sum(0)]), 0.1),
        _squashed(contrast[:, 1:].sum(0), 0.1),
    ]
    return torch.cat(features) * f.mask


class SpatialNet(nn.Module):
    def __init__(self, state: int, width: int) -> None:
        super().__init__()
        self.from_state = nn.Linear(state, width)
        self.from_fields = nn.Conv2d(_FEATURES, width, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation),
                nn.ReLU(inplace=True),
                nn.Conv2d(width, width, 3, padding=1),
            )
            for dilation in _DILATIONS
        )
        self.outputs = [len(_NEIGHBOURS), 4, 3, MATERIAL_CHANNELS, 1]
        last = nn.Conv2d(2 * width, sum(self.outputs), 1)
        self.head = nn.Sequential(nn.Conv2d(width, 2 * width, 1), nn.ReLU(inplace=True), last)
        for parameter in last.parameters():
            nn.init.zeros_(parameter)

    def embed(self, state: Tensor) -> Tensor:
        """Narrow the per-pixel stage's state, (..., state), to (..., width)."""
        return self.from_state(layer_norm(state, state.shape[-1:]))

    def forward(self, packed: Tensor, embedded: Tensor) -> SpatialEstimate:
        """From fields (C, B, H, W) and embedded states (B, H, W, width), to (C, B, H, W) each."""
        f = Fields.unpack(packed)
        steps = _differences(f.normal, f.mask, len(_NEIGHBOURS))
        features = _describe(f, steps[:4]).permute(1, 2, 3, 0).contiguous().permute(0, 3, 1, 2)
        mask = f.mask[0, :, None]
        hidden = (self.from_fields(features) + embedded.permute(0, 3, 1, 2)) * mask
        for block in self.blocks:
            hidden = torch.addcmul(hidden, block(hidden), mask)
        outputs = self.head(hidden).float().transpose(0, 1).contiguous()
        take, share, move, change, error = outputs.split(self.outputs)

        # A pixel that was sure of itself moves little.
        doubt = (f.spread[:1].clamp(-6, -0.5) / 2).exp()
        normal = f.normal + 0.2 * (take[:, None] * steps).sum(0) + 0.5 * doubt * move
        # Brightness and specular level are relative to each pixel's own scale.
        absolute = f.material + f.log_scale * packed.new_tensor([1, 0, 1, 0, 0]).view(-1, 1, 1, 1)
        gloss = (share[:, None] * _differences(absolute[2:], f.mask, 4)).sum(0)
        material = f.material + 0.3 * change + 0.2 * torch.cat([torch.zeros_like(gloss[:2]), gloss])
        return SpatialEstimate(facing(normal), material, f.spread[:1] + error)
