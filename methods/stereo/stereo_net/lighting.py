"""Estimating a capture's lights from its photos."""

from dataclasses import replace

import torch
from torch import Tensor

from ....core.arrays import Array
from ....core.colour import grey
from ....core.errors import UnshadeError, warn
from ....core.lights import Lights
from ....core.sample import Sample
from ..resampling import scattered_pixels
from .light_net import SAMPLED_PIXELS, LightNet, tabulate
from .planes import aligned, dot, facing
from .reading import observe
from .silhouette import coarse_rim
from .workers import workers

_DRAWS = 8
_LEAST_PIXELS = 16
_MOST_DISAGREEMENT_DEG = 3.0
# The second and third patterns of shading, against the first, below which only noise is left.
_LEAST_VARIETY = 1e-3


def _lit_pixels(sample: Sample) -> tuple[Tensor, Tensor, Tensor]:
    """Values, clipping and closeness to the outline, at shuffled pixels that are not black."""
    mask = sample.mask
    rows, columns = scattered_pixels(mask, 2 * _DRAWS * SAMPLED_PIXELS)
    value, clipped = observe(sample.layers["images"], rows, columns)
    level = value.mean((0, 1))
    lit = (level > 0.02 * level.quantile(0.95)).nonzero()[:, 0]
    if len(lit) < _LEAST_PIXELS:
        raise UnshadeError("too few pixels are lit to find the lights from: give --lights")
    lit = lit[torch.randperm(len(lit), generator=torch.Generator().manual_seed(0))]
    lit = lit[torch.arange(_DRAWS * SAMPLED_PIXELS) % len(lit)]
    closeness, stride = coarse_rim(mask)
    rim = torch.from_numpy(closeness[rows // stride, columns // stride])
    return value[..., lit], clipped[:, lit], rim[lit]


def _check_variety(value: Tensor) -> None:
    brightness = value.mean(0)
    if len(dark := (brightness.mean(1) <= 1e-4 * brightness.mean()).nonzero()):
        raise UnshadeError(f"photo {int(dark[0]) + 1} is black, so it has no light: leave it out")
    strengths = torch.linalg.svdvals(brightness / brightness.mean(1, keepdim=True))
    if strengths[2] < _LEAST_VARIETY * strengths[0]:
        raise UnshadeError(
            "the photos are too alike to find the lights from: move the lamp all round the "
            "object between photos, or give --lights"
        )


def unoriented_lights(net: LightNet, sample: Sample) -> Lights:
    """The lights up to a turn or mirroring about the view axis: a median over draws of pixels."""
    device = next(net.parameters()).device
    value, clipped, rim = _lit_pixels(sample)
    _check_variety(value)

    def estimate(start: int) -> tuple[Tensor, Tensor]:
        drawn = (t[..., start : start + SAMPLED_PIXELS].to(device) for t in (value, clipped, rim))
        values, clips, rims = drawn
        table = tabulate(values[:, None], clips[None], rims[None])
        return net(table)[-1].cpu(), table.image_tint[..., 0].cpu()

    with workers(device) as parallel:
        draws = parallel(estimate, range(0, len(rim), SAMPLED_PIXELS))
    found, tint = (torch.cat(parts, 1) for parts in zip(*draws, strict=True))
    power, towards = found.norm(dim=0).log().quantile(0.5, 0).exp(), facing(found)
    consensus = towards[:, :1]
    for _ in range(2):
        consensus = aligned(towards, consensus.expand_as(towards)).quantile(0.5, 1, keepdim=True)
    agreement = dot(aligned(towards, consensus.expand_as(towards)), facing(consensus))
    if agreement.clamp(-1, 1).acos().mean().rad2deg() > _MOST_DISAGREEMENT_DEG:
        warn(
            "different parts of the picture disagree about the lights, so the normals may be well "
            "off: give --lights, --ring or --mirror-ball"
        )
    intensities = (tint.mean(1) * power).T.numpy()
    return Lights.distant(consensus[:, 0].T.numpy(), intensities / grey(intensities).mean())


def turned(lights: Lights, matrix: Array) -> Lights:
    """The lights with a (2, 2) matrix applied to their x and y."""
    directions = lights.directions.copy()
    directions[:, :2] = directions[:, :2] @ matrix.T
    return replace(lights, directions=directions)
