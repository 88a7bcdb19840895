"""The per-pixel stage: a pixel's observations, as a set, refine a least-squares normal.

Tensors are channels x lights x pixels. Each refinement describes every observation relative to
the current normal, passes it through a narrow shared layer, and pools over the lights.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ...training.devices import full_precision
from ...training.rigs import unit
from .planes import dot, facing, outer, solve_symmetric, tangents, turn

MATERIAL_CHANNELS = 5
_FEATURES = 16
_SUMMARY = 16
_WIDE_ENOUGH = 256


class PixelEstimate(NamedTuple):
    normals: list[Tensor]
    """(3, P) each: the least-squares start, then every refinement."""
    state: Tensor
    """(P, width): what the network has gathered about each pixel."""
    scale: Tensor
    """(P,): the brightness that the material is relative to."""
    colour: Tensor
    """(3, P): the pixel's mean colour, with mean 1."""
    material: Tensor
    """(5, P): see ``material.decode``."""
    spread: Tensor
    """(3, P): the log of the expected error in radians, and its elongation in the image plane."""


class _Pool(torch.autograd.Function):
    """Over the lights: the maximum of the first channels and the rectified mean of the next.

    The last two pass through. Written by hand because autograd makes four passes for each of ours.
    """

    @staticmethod
    def forward(context: Any, hidden: Tensor, peaks: int) -> tuple[Tensor, Tensor, Tensor]:
        top = hidden[:peaks].amax(1)
        context.save_for_backward(hidden, top)
        return top, hidden[peaks:-2].relu().mean(1), hidden[-2:].clone()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        hidden, top = context.saved_tensors
        peaks, result = len(top), torch.empty_like(hidden)
        torch.eq(hidden[:peaks], top[:, None], out=result[:peaks])
        result[:peaks] *= gradients[0].contiguous()[:, None]
        torch.gt(hidden[peaks:-2], 0, out=result[peaks:-2])
        result[peaks:-2] *= (gradients[1].contiguous() / hidden.shape[1])[:, None]
        result[-2:] = gradients[2]
        return result, None


class _Observations(NamedTuple):
    """What does not change between refinements. Each is (N, P), or a stack of such planes."""

    grey: Tensor
    light: Tensor
    half_scale: Tensor
    fixed: Tensor


def robust_start(grey: Tensor, light: Tensor, usable: Tensor) -> Tensor:
    """Albedo times normal, (3, P), by least squares that discounts shadows and highlights."""
    products = outer(light)
    weight = usable * (grey * 4).clamp(0.02, 1) / (1 + grey.square() / 4) + 1e-4
    for remaining in (1, 0):
        weight = weight / weight.sum(0)
        if light.shape[2] == 1:
            moments = products[..., 0] @ weight, light[..., 0] @ (weight * grey)
        else:
            moments = (products * weight).sum(1), (light * (weight * grey)).sum(1)
        scaled = solve_symmetric(*moments, ridge=1e-4)
        if remaining:
            weight = weight / ((grey - dot(light, scaled)).abs() + 0.1)
    return scaled


def _describe(seen: _Observations, normal: Tensor, albedo: Tensor) -> Tensor:
    """The features of every observation, (16, N, P). The first four feed the least squares."""
    out = seen.grey.new_empty(_FEATURES, *seen.grey.shape)
    for axis, basis in enumerate((*tangents(normal), normal)):
        torch.mul(seen.light[0], basis[0], out=out[axis])
        out[axis].addcmul_(seen.light[1], basis[1]).addcmul_(seen.light[2], basis[2])
        if axis < 2:
            torch.add(out[axis], basis[2], out=out[4 + axis]).mul_(seen.half_scale)
    relative = seen.grey / albedo
    lambert = out[2].clamp_min(0)
    torch.sub(relative, lambert, out=out[3])
    torch.div(out[3], out[3].abs().add_(0.15), out=out[6])
    off_peak = (out[4] * out[4]).addcmul_(out[5], out[5]).add_(4e-4)
    torch.mul(out[4:6], (off_peak + 0.02).rsqrt_(), out=out[7:9])
    torch.log(off_peak, out=out[9]).mul_(0.4).add_(1)
    torch.log(relative.add_(0.02).div_(lambert.add_(0.02)), out=out[10]).mul_(0.6)
    out[3].clamp_(-2, 2)
    out[11:] = seen.fixed
    return out


class _Refinement(nn.Module):
    def __init__(self, hidden: int, pooled: int, width: int) -> None:
        super().__init__()
        self.peaks = pooled * 3 // 8
        self.context = nn.Linear(width, hidden)
        self.embed = nn.Linear(_FEATURES, hidden, bias=False)
        self.lift = nn.Linear(hidden, pooled, bias=False)
        self.gather = nn.Linear(pooled - 2 + _SUMMARY, width)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.think = nn.Sequential(nn.Linear(width, 128), nn.SiLU(), nn.Linear(128, width))
        self.move = nn.Linear(width, 6)
        nn.init.zeros_(self.move.weight)
        nn.init.zeros_(self.move.bias)

    def _pool(self, features: Tensor, context: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shape = -1, *features.shape[1:]
        hidden = ((self.embed.weight @ features.flatten(1)).view(shape) + context[:, None]).relu_()
        return _Pool.apply((self.lift.weight @ hidden.flatten(1)).view(shape), self.peaks)

    def _pool_by_light(self, features: Tensor, context: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The same, one light at a time, which keeps the hidden values in the processor's cache."""
        embed, lift, peaks = self.embed.weight, self.lift.weight, self.peaks
        hidden, lifted = torch.empty_like(context), context.new_empty(len(lift), context.shape[1])
        for_top, for_mean, for_logits = lifted[:peaks], lifted[peaks:-2], lifted[-2:]
        top, total = torch.full_like(for_top, -torch.inf), torch.zeros_like(for_mean)
        logits = context.new_empty(2, *features.shape[1:])
        for one, its_logits in zip(features.unbind(1), logits.unbind(1), strict=True):
            torch.mm(lift, torch.addmm(context, embed, one, out=hidden).relu_(), out=lifted)
            torch.maximum(top, for_top, out=top)
            total += for_mean.relu_()
            its_logits.copy_(for_logits)
        return top, total / features.shape[1], logits

    def forward(
        self, seen: _Observations, normal: Tensor, albedo: Tensor, state: Tensor, about: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        features = _describe(seen, normal, albedo)
        context = torch.addmm(self.context.bias[:, None], self.context.weight, self.norm(state).T)
        by_light = state.is_cpu and not torch.is_grad_enabled() and len(state) >= _WIDE_ENOUGH
        top, mean, logits = (self._pool_by_light if by_light else self._pool)(features, context)

        # Two proposals in closed form: a weighted Lambertian fit, and the centre of the highlight.
        trust, shine = (3 * logits.float()).softmax(1)
        weighted = features[:3] * trust
        moments = torch.cat([(weighted[i] * features[i:4]).sum(1) for i in range(3)])
        matrix = moments[[0, 1, 2, 4, 5, 7]]
        fit = solve_symmetric(matrix, moments[[3, 6, 8]], ridge=1e-3)
        fit = fit * (1 + dot(fit, fit)).rsqrt()
        peak = (features[4:6] * shine).sum(1)

        summary = [top, 2 * mean, 4 * fit, 4 * peak, 2 * matrix[[0, 1, 3]], normal]
        state = state + self.gather(torch.cat([*summary, albedo.log()[None], about]).T)
        state = state + self.think(self.norm(state))
        move = self.move(self.norm(state)).float().T.contiguous()
        step = (0.5 + move[0]) * fit[:2] + move[1] * peak + 0.2 * move[2:4]
        across, up = tangents(normal)
        normal = facing(normal + across * step[0] + up * step[1])
        return normal, albedo * (0.5 * fit[2] + 0.3 * move[4]).clamp(-2, 2).exp(), state


class PixelNet(nn.Module):
    def __init__(self, hidden: int, pooled: int, width: int, refinements: int) -> None:
        super().__init__()
        self.width = width
        self.refinements = nn.ModuleList(
            _Refinement(hidden, pooled, width) for _ in range(refinements)
        )
        self.describe = nn.Sequential(
            nn.LayerNorm(width, elementwise_affine=False),
            nn.Linear(width, 96),
            nn.SiLU(),
            nn.Linear(96, MATERIAL_CHANNELS + 3),
        )

    def forward(
        self, value: Tensor, light: Tensor, clipped: Tensor, brief: bool = False
    ) -> PixelEstimate:
        """Values (3, N, P) under unit lights (3, N, P or 1); ``clipped`` is (N, P), 0 or 1.

        With many lights the early refinements, which only need to get close, look at the first few
        dozen. So the lights must come shuffled, or in the order of ``spread_order``.
        A ``brief`` pass stops after two refinements.
        """
        with full_precision(value.device):
            seen, start, scale, colour, about = _prepare(value, light, clipped)
        azimuth = unit(start[:2] + 1e-9, 0)
        light = turn(seen.light, azimuth[0], -azimuth[1])
        seen = seen._replace(light=light)
        normal = facing(turn(start, azimuth[0], -azimuth[1]))
        albedo = dot(start, start).sqrt().clamp(0.2, 8)

        normals, state = [normal], value.new_zeros(value.shape[2], self.width)
        refinements = list(self.refinements)[: 2 if brief else None]
        for index, refine in enumerate(refinements):
            last = index == len(refinements) - 1
            part = seen if last else _Observations(*(t[..., : 24 * (index + 1), :] for t in seen))
            normal, albedo, state = refine(part, normal.detach(), albedo.detach(), state, about)
            normals.append(normal)

        material, spread = self.describe(state).float().T.split([MATERIAL_CHANNELS, 3])
        doubled = azimuth[0].square() - azimuth[1].square(), 2 * azimuth[0] * azimuth[1]
        elongation = turn(spread[[1, 2, 0]], *doubled)[:2]
        spread = torch.cat([spread[:1] - 2.5, elongation])
        normals = [turn(n, azimuth[0], azimuth[1]) for n in normals]
        return PixelEstimate(normals, state, scale, colour, material, spread)


def _prepare(
    value: Tensor, light: Tensor, clipped: Tensor
) -> tuple[_Observations, Tensor, Tensor, Tensor, Tensor]:
    """Divide out the pixel's brightness, and find its colour and a first normal."""
    grey = value.mean(0)
    scale = grey.sqrt().mean(0).square() + 1e-12
    grey = grey / scale
    tint = value / scale - grey
    tint /= grey + 0.05
    weight = grey.clamp_max(1) * (1.001 - clipped)
    mean_tint = (tint * weight).sum(1) / (weight.sum(0) + 1e-9)
    saturation = (dot(mean_tint, mean_tint) + 1e-3).sqrt()

    # Highlights wash a pixel's colour out, and bounced light deepens or changes it.
    tint -= mean_tint[:, None] * (grey / (grey + 0.05) * 1.05)
    fixed = grey.new_empty(5, *grey.shape)
    torch.log(grey + 0.01, out=fixed[0]).mul_(0.5)
    fixed[1] = 2 * light[2] - 1.4
    fixed[2] = clipped
    deepening = dot(tint, mean_tint / saturation)
    torch.div(2 * deepening, deepening.abs() + 0.3, out=fixed[3])
    fixed[4] = (dot(tint, tint) - deepening.square()).clamp_(1e-8, 1).sqrt_().mul_(3)

    half_scale = (2 + 2 * light[2]).clamp_min(1e-2).rsqrt()
    start = robust_start(grey, light, 1 - clipped)
    count = torch.full_like(scale, min(len(grey), 192)).log() - 3
    about = torch.stack([saturation, count, fixed[0].mean(0), grey.amax(0).add(1).log() - 1])
    return _Observations(grey, light, half_scale, fixed), start, scale, 1 + mean_tint, about
