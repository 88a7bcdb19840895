"""Lights from photos alone: a network over the table of some pixels under all the images.

Tensors are channels x scenes x lights x pixels. A rank-3 factorisation gives first lights; each
round then refits normals and lights with learned weights, and corrects the linear transform that
shading alone leaves open. Every hidden value is unchanged by a turn or mirroring about the view
axis, so the lights come out up to one, which ``orientation`` settles.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...training.rigs import unit
from .planes import dot, facing, outer, solve_symmetric

SAMPLED_PIXELS = 256
_FEATURES = 14
_LIGHTS, _PIXELS = -2, -1


class Table(NamedTuple):
    """Observations with each image's and each pixel's brightness divided out."""

    grey: Tensor
    """(B, N, P)"""
    clipped: Tensor
    paleness: Tensor
    """(B, N, P): how much whiter than the pixel's usual colour."""
    image_level: Tensor
    """(B, N, 1): the log of what was divided out."""
    pixel_level: Tensor
    """(B, 1, P)"""
    rim: Tensor
    """(B, 1, P): closeness to the silhouette."""
    image_tint: Tensor
    """(3, B, N, 1): each light's colour relative to the others, with mean 1."""


def tabulate(value: Tensor, clipped: Tensor, rim: Tensor) -> Table:
    """From values (3, B, N, P), clipping flags (B, N, P) and ``rim`` (B, P)."""
    grey = value.mean(0)
    root = (grey / (grey.mean((1, 2), keepdim=True) + 1e-20) + 1e-6).sqrt()
    pixel = torch.ones_like(root[:, :1])
    for _ in range(2):
        image = (root / pixel).mean(_PIXELS, keepdim=True)
        pixel = (root / image).mean(_LIGHTS, keepdim=True)
    relative = (root / image / pixel).square()

    weight = (
        relative.clamp_max(1) / (1 + relative.square()) * (1.001 - clipped) * pixel.clamp_max(1)
    )
    chroma = ((value + 0.03 * grey + 1e-20) / (1.03 * grey + 1e-20)).log()

    def average(values: Tensor, axis: int) -> Tensor:
        return (values * weight).sum(axis, keepdim=True) / weight.sum(axis, keepdim=True)

    own = average(chroma, _LIGHTS)
    tint = average(chroma - own, _PIXELS)
    paleness = -dot(chroma - own - tint, own) * (dot(own, own) + 0.01).rsqrt()
    paleness = paleness / (paleness.abs() + 0.2) * relative.clamp_max(1)
    tint = tint.exp() / tint.exp().mean(0)
    return Table(relative, clipped, paleness, 2 * image.log(), 2 * pixel.log(), rim[:, None], tint)


def factorise(grey: Tensor) -> Tensor:
    """First lights, (3, B, N, 1), taking the commonest shading pattern as that of a frontal one."""
    tamed = (3 * (grey / 3).tanh()).cpu()
    vectors, values, _ = torch.linalg.svd(tamed, full_matrices=False)
    frontal = vectors[..., :1].abs() + 1e-6
    sideways = vectors[..., 1:3] * (values[:, None, 1:3] + 1e-9).sqrt()
    sideways = 0.7 * sideways / sideways.square().sum((1, 2), keepdim=True).sqrt()
    light = torch.cat([sideways, frontal], -1) * grey.shape[1] ** 0.5
    return light.permute(2, 0, 1)[..., None].to(grey.device)


def _refit(known: Tensor, grey: Tensor, weight: Tensor, axis: int, ridge: float) -> Tensor:
    """One factor of the table by weighted least squares, given the other."""
    weight = weight / weight.sum(axis, keepdim=True)
    pattern = "cbn,bnp->cbp" if axis == _LIGHTS else "cbp,bnp->cbn"
    known = known.squeeze(_LIGHTS + _PIXELS - axis)
    matrix = torch.einsum(pattern, outer(known), weight)
    return solve_symmetric(matrix, torch.einsum(pattern, known, weight * grey), ridge).unsqueeze(
        axis
    )


def _flat_dot(a: Tensor, b: Tensor) -> Tensor:
    return a[0] * b[0] + a[1] * b[1]


def _stretch(a: Tensor, b: Tensor) -> Tensor:
    """The traceless symmetric part of a b^T in the image plane, as two numbers."""
    return torch.stack([a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]])


def _centred(values: Tensor) -> Tensor:
    return values - values.mean((_LIGHTS, _PIXELS), keepdim=True)


def _mean(values: Tensor) -> Tensor:
    return values.mean((_LIGHTS, _PIXELS), keepdim=True)


class _Dense(nn.Linear):
    """A linear layer on the first axis."""

    def forward(self, values: Tensor) -> Tensor:
        return torch.addmm(self.bias[:, None], self.weight, values.flatten(1)).view(
            -1, *values.shape[1:]
        )


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_Dense(inputs, hidden), nn.SiLU(), _Dense(hidden, outputs))


def _silent(inputs: int, outputs: int) -> _Dense:
    layer = _Dense(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class _State(NamedTuple):
    light: Tensor
    weight: Tensor
    pixels: Tensor
    images: Tensor
    scene: Tensor


class _Round(nn.Module):
    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(_FEATURES, hidden, bias=False)
        self.from_pixel = _Dense(hidden + 7, hidden)
        self.from_image = _Dense(width + 6, hidden)
        self.lift = nn.Linear(hidden, hidden, bias=False)
        self.gates = _silent(hidden, 2)
        self.pixel = _two_layers(2 * hidden + 7, width, hidden)
        self.image = _two_layers(2 * hidden + width + 8, width, width)
        self.scene = _two_layers(hidden + 3 * width + 10, 2 * width, 2 * width)
        self.pixel_gates = _two_layers(hidden, hidden, 3)
        self.pixel_from_scene = _Dense(2 * width, hidden)
        self.image_from_scene = _Dense(2 * width, width)
        self.image_gates = nn.Sequential(nn.SiLU(), _silent(width, 8))
        self.scene_gates = nn.Sequential(nn.SiLU(), _silent(2 * width, 14))

    def forward(self, table: Table, state: _State) -> _State:
        with torch.no_grad():
            light = state.light.detach()
            power, towards = dot(light, light).sqrt(), facing(light)
            scaled = _refit(light, table.grey, state.weight, _LIGHTS, 1e-3)
            albedo, normal = dot(scaled, scaled).sqrt().clamp_min(0.1), facing(scaled + 1e-9)
            half = unit(towards + light.new_tensor([0, 0, 1]).view(3, 1, 1, 1), 0)
            offset = half - normal
            features, of_pixel, of_image = _describe(table, towards, power, normal, albedo, offset)

        hidden = (self.embed.weight @ features.flatten(1)).view(-1, *table.grey.shape)
        hidden = hidden + self.from_pixel(torch.cat([state.pixels, of_pixel]))
        hidden = hidden.add_(self.from_image(torch.cat([state.images, of_image]))).relu_()
        hidden = (self.lift.weight @ hidden.flatten(1)).relu_().view(hidden.shape)
        lights, pixel_count = table.grey.shape[1:]
        trust, shine = 3 * self.gates(hidden)
        weight = (trust + _shadow_weight(table).log()).clamp(-9, 6).exp()
        shine = (shine + features[3]).clamp(-9, 9).exp()

        # What the highlights say: how far the half vector lies from the normal where they are.
        shine_of_pixel, shine_of_image = (shine.sum(a, keepdim=True) for a in (_LIGHTS, _PIXELS))
        lean = shine * offset[:2]
        pixel_lean = lean.sum(_LIGHTS, keepdim=True) / shine_of_pixel
        image_lean = lean.sum(_PIXELS, keepdim=True) / shine_of_image
        refitted = _refit(
            _refit(light, table.grey, weight, _LIGHTS, 1e-3), table.grey, weight, _PIXELS, 1e-4
        )
        refit = (refitted - light) / power
        refit = refit * (1 + dot(refit, refit)).rsqrt()

        pixels = state.pixels + self.pixel(
            torch.cat([hidden.sum(_LIGHTS, keepdim=True) / lights, state.pixels, of_pixel])
        )
        by_image = hidden.sum(_PIXELS, keepdim=True) / pixel_count
        by_shine = (features[2:] * shine).sum(_PIXELS, keepdim=True) / shine_of_image
        by_pixel = torch.einsum(
            "cbp,bnp->cbn", pixels[: len(pixels) - 12, :, 0], shine / shine_of_image
        )
        extra = torch.stack([4 * _flat_dot(image_lean, towards), 4 * dot(refit, towards)])
        images = state.images + self.image(
            torch.cat([by_image, by_shine, by_pixel[..., None], state.images, of_image, extra])
        )
        moments = _moments(of_pixel, of_image, normal, towards)
        pooled = [_mean(pixels.relu()), _mean(images.relu()), state.scene, moments]
        scene = state.scene + self.scene(torch.cat(pooled))
        pixels = pixels + self.pixel_from_scene(scene)
        images = images + self.image_from_scene(scene)

        p, i, s = self.pixel_gates(pixels), self.image_gates(images), self.scene_gates(scene)
        flat_normal, flat_light = normal[:2], towards[:2]
        shifts = torch.stack(
            [
                _mean(flat_normal),
                _mean(flat_light),
                _mean(p[0] * flat_normal),
                _mean(p[1].sigmoid() * pixel_lean) * 2,
                _mean(image_lean),
            ]
        )
        shear = (s[:5, None] * shifts).sum(0) + _mean(i[0] * flat_light)
        tilt = (s[5:10, None] * shifts).sum(0) + _mean(i[1] * flat_light)
        stretch = (
            s[10] * _mean(p[2] * _stretch(normal, normal))
            + s[11] * _mean(_stretch(normal, normal))
            + s[12] * _mean(_stretch(pixel_lean, normal))
            + _mean(i[2] * _stretch(towards, towards) + i[3] * _stretch(image_lean, towards))
        )
        x, y, z = towards + (0.5 + i[4]) * refit
        flat = torch.stack(
            [x + stretch[0] * x + stretch[1] * y, y + stretch[1] * x - stretch[0] * y]
        )
        flat = (flat + shear * z + i[5] * image_lean) * (s[13] + 0.3 * i[6]).clamp(-2, 2).exp()
        light = torch.cat([flat, (z + _flat_dot(tilt, towards))[None]])
        light = light * power * (0.3 * i[7]).clamp(-2, 2).exp()
        light = light / _mean(dot(light, light).add(1e-9).log() / 2).exp()
        return _State(light, weight.detach(), pixels, images, scene)


def _shadow_weight(table: Table) -> Tensor:
    return (table.grey * 4).clamp(0.02, 1) / (1 + table.grey.square() / 2) * (1.01 - table.clipped)


def _describe(
    table: Table, towards: Tensor, power: Tensor, normal: Tensor, albedo: Tensor, offset: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Features of every observation, of every pixel, and of every image."""
    cosine, relative = dot(towards, normal), table.grey / (power * albedo)
    residual = relative - cosine.clamp_min(0)
    squashed = residual / (residual.abs() + 0.15)
    off_peak = dot(offset, offset) + 1e-3
    closeness = (off_peak + 0.02).rsqrt()
    outward = _flat_dot(offset, 2 * normal + offset) * closeness
    features = [
        cosine,
        _flat_dot(towards, normal) * 2,
        squashed,
        ((relative + 0.05) / (cosine.clamp_min(0) + 0.05)).log().clamp(-3, 3),
        (relative + 0.02).log() * 0.5,
        off_peak.log() * 0.5 + 1,
        outward,
        _flat_dot(offset, normal) * 4,
        _flat_dot(offset, towards) * 4,
        outward * squashed * 2,
        squashed * closeness * 0.4,
        table.clipped,
        table.paleness * 2,
        (table.grey + 0.02).log() * 0.5,
    ]

    def about(vector: Tensor, level: Tensor, size: Tensor) -> list[Tensor]:
        true_level = _centred(level + size.log()).clamp(-3, 3)
        height = _centred(vector[2])
        along_mean = 4 * _flat_dot(vector, _mean(vector))
        fine = true_level / (true_level.abs() + 0.1)
        return [3 * vector[2] - 2, 4 * height, along_mean, true_level, fine, 6 * fine * height]

    of_pixel = torch.stack([*about(normal, table.pixel_level, albedo), 3 * table.rim])
    return torch.stack(features), of_pixel, torch.stack(about(towards, table.image_level, power))


def _moments(of_pixel: Tensor, of_image: Tensor, normal: Tensor, towards: Tensor) -> Tensor:
    """Whether albedo and lamp power are even, or vary with slope as under a wrong relief."""
    moments = []
    for (_, height, _, level, *_), vector in ((of_pixel, normal), (of_image, towards)):
        spread, slant = _mean(level.square()) + 1e-4, _mean(height.square()) + 1e-4
        correlation = _mean(level * height) * (spread * slant).rsqrt()
        moments += [
            0.4 * spread.log(),
            0.4 * slant.log(),
            2 * correlation,
            3 * _mean(vector[2]) - 2,
        ]
    count = torch.full_like(moments[0], min(towards.shape[_LIGHTS], 64)).log() - 3
    return torch.stack([*moments, count, _mean(of_pixel[6] * of_pixel[0]) * 3])


class LightNet(nn.Module):
    def __init__(self, hidden: int, width: int, rounds: int) -> None:
        super().__init__()
        self.hidden, self.width = hidden, width
        self.rounds = nn.ModuleList(_Round(hidden, width) for _ in range(rounds))

    def forward(self, table: Table) -> list[Tensor]:
        """Each round's lights, (3, B, N): directions times intensities of geometric mean 1."""
        scenes, lights, pixels = table.grey.shape
        state = _State(
            factorise(table.grey),
            _shadow_weight(table),
            table.grey.new_zeros(self.hidden, scenes, 1, pixels),
            table.grey.new_zeros(self.width, scenes, lights, 1),
            table.grey.new_zeros(2 * self.width, scenes, 1, 1),
        )
        found = []
        for refine in self.rounds:
            state = refine(table, state)
            found.append((state.light * _centred(table.image_level).exp())[..., 0])
        return found
