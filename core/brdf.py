"""Reflectance models, in torch, shared by rendering, training and relighting.

Every ``shade_*`` function takes P surface points and N lights and returns the BRDF times the
light's cosine, shaped (P, N, 3). Vectors are unit length and point away from the surface; ``light``
is (N, 3) when all points share the lights and (P, N, 3) otherwise. A pixel's value is this result
times pi times the light's intensity, so white matte paint facing a unit light reads 1.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

_MIN_ALPHA = 1e-3
_MIN_COSINE = 1e-4


class Disney(NamedTuple):
    """Burley's eleven parameters for P points: the colour is (P, 3), the others (P,) or numbers."""

    base_colour: Tensor
    metallic: Tensor | float = 0.0
    subsurface: Tensor | float = 0.0
    specular: Tensor | float = 0.5
    specular_tint: Tensor | float = 0.0
    roughness: Tensor | float = 0.5
    anisotropic: Tensor | float = 0.0
    sheen: Tensor | float = 0.0
    sheen_tint: Tensor | float = 0.0
    clearcoat: Tensor | float = 0.0
    clearcoat_gloss: Tensor | float = 1.0


def surface_frame(normal: Tensor) -> Tensor:
    """Rows tangent, bitangent and normal, (P, 3, 3). The tangent circles the y axis."""
    x, _, z = normal.unbind(-1)
    at_pole = x * x + z * z < 1e-12
    tangent = torch.stack([torch.where(at_pole, 1.0, z), torch.zeros_like(x), -x], -1)
    tangent = torch.nn.functional.normalize(tangent, dim=-1)
    return torch.stack([tangent, torch.linalg.cross(normal, tangent), normal], -2)


def _to_surface_frame(normal: Tensor, view: Tensor, light: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """View (3, P, 1), light (3, P, N) and half vector (3, P, N), one contiguous plane an axis."""
    frame = surface_frame(normal)
    local_view = (frame * view[:, None]).sum(-1).T[..., None]
    if light.ndim == 2:
        local_light = frame.transpose(0, 1) @ light.T
    else:
        local_light = (frame @ light.mT).transpose(0, 1).contiguous()
    half = local_light + local_view
    return local_view, local_light, half * (half.square().sum(0) + 1e-20).rsqrt()


def _schlick(cosine: Tensor) -> Tensor:
    rest = (1 - cosine).clamp(0, 1)
    return rest.square().square() * rest


def _smith(direction: Tensor, cosine: Tensor, alpha_x: Tensor, alpha_y: Tensor) -> Tensor:
    """GGX masking of one direction, divided by twice its cosine."""
    slope = (direction[0] * alpha_x).square() + (direction[1] * alpha_y).square()
    return 1 / (cosine + (slope + cosine.square()).sqrt())


def shade_lambert(albedo: Tensor, normal: Tensor, light: Tensor) -> Tensor:
    """A perfectly matte surface of the given (P, 3) albedo."""
    cosine = normal @ light.T if light.ndim == 2 else (light @ normal[..., None])[..., 0]
    return cosine.clamp_min(0)[..., None] * (albedo / math.pi)[:, None]


def shade_disney(material: Disney, normal: Tensor, view: Tensor, light: Tensor) -> Tensor:
    """The BRDF of Burley, "Physically-Based Shading at Disney" (2012).

    Lobes whose weight is the number 0 are skipped. Anisotropy follows ``surface_frame``.
    """
    base = material.base_colour
    m = Disney(base, *(torch.as_tensor(p).to(base).reshape(-1, 1) for p in material[1:]))

    def used(weight: Tensor | float) -> bool:
        return isinstance(weight, Tensor) or weight != 0

    local_view, local_light, half = _to_surface_frame(normal, view, light)
    cos_view = local_view[2].clamp_min(_MIN_COSINE)
    cos_light = local_light[2].clamp_min(0)
    cos_half = (half * local_light).sum(0)
    graze_view, graze_light, graze_half = map(_schlick, (cos_view, cos_light, cos_half))

    def retroreflection(at_grazing: Tensor) -> Tensor:
        return (1 + (at_grazing - 1) * graze_light) * (1 + (at_grazing - 1) * graze_view)

    spread = cos_half.square() * m.roughness
    diffuse = retroreflection(0.5 + 2 * spread)
    if used(material.subsurface):
        flat = 1.25 * (retroreflection(spread) * (1 / (cos_light + cos_view) - 0.5) + 0.5)
        diffuse = diffuse + (flat - diffuse) * m.subsurface

    aspect = torch.as_tensor(1 - 0.9 * m.anisotropic).sqrt()
    alpha_x = (m.roughness**2 / aspect).clamp_min(_MIN_ALPHA)
    alpha_y = (m.roughness**2 * aspect).clamp_min(_MIN_ALPHA)
    # Written with the tangential parts, as 1 - cos^2 has no precision left in a sharp highlight.
    ellipse = (half[0] / alpha_x).square() + (half[1] / alpha_y).square() + half[2].square()
    gloss = (
        _smith(local_view, cos_view, alpha_x, alpha_y)
        / (math.pi * alpha_x * alpha_y)
        * _smith(local_light, cos_light + 1e-9, alpha_x, alpha_y)
        / (ellipse.square() + 1e-12)
    )

    white = gloss * graze_half
    if used(material.clearcoat):
        alpha2 = torch.as_tensor(0.1 - 0.099 * m.clearcoat_gloss).square()
        falloff = half[0].square() + half[1].square() + alpha2 * half[2].square() + 1e-12
        quarter = base.new_tensor(0.25)
        white = white + (
            (0.25 * m.clearcoat * (alpha2 - 1) / (math.pi * alpha2.log()))
            * _smith(local_view, cos_view, quarter, quarter)
            * _smith(local_light, cos_light + 1e-9, quarter, quarter)
            * (0.04 + 0.96 * graze_half)
            / falloff
        )

    luminance = base @ base.new_tensor([[0.3], [0.6], [0.1]])
    tint = torch.where(luminance > 0, base / luminance.clamp_min(1e-9), 1.0)
    dielectric = 1 - m.metallic
    facing = 0.08 * m.specular * (1 + (tint - 1) * m.specular_tint) * dielectric + base * m.metallic
    lobes = [diffuse, gloss * (1 - graze_half), white]
    colours = [base * dielectric / math.pi, facing, torch.ones_like(base)]
    if used(material.sheen):
        lobes.append(graze_half)
        colours.append(m.sheen * dielectric * (1 + (tint - 1) * m.sheen_tint))
    return (torch.stack(lobes, 1) * cos_light[:, None]).mT @ torch.stack(colours, 1)


def shade_merl(table: Tensor, normal: Tensor, view: Tensor, light: Tensor) -> Tensor:
    """A measured BRDF of Matusik et al. (2003), looked up as their reference reader does.

    ``table`` is (90, 90, 180, 3) in 1/sr, indexed by Rusinkiewicz's half and difference angles.
    """
    _, local_light, half = _to_surface_frame(normal, view, light)
    sin_half = torch.hypot(half[0], half[1])
    cos_difference = (half * local_light).sum(0)
    # The light's two components across the half vector, each times sin_half.
    along = half[2] * (half[0] * local_light[0] + half[1] * local_light[1])
    along = along - sin_half.square() * local_light[2]
    across = half[0] * local_light[1] - half[1] * local_light[0]
    sin_difference = (local_light - half * cos_difference).square().sum(0).sqrt()
    fractions = (
        (torch.atan2(sin_half, half[2]) / (math.pi / 2)).sqrt(),
        torch.atan2(sin_difference, cos_difference) / (math.pi / 2),
        torch.atan2(across, along).remainder(math.pi) / math.pi,
    )
    cells = [
        (f * n).long().clamp(0, n - 1) for f, n in zip(fractions, table.shape[:3], strict=True)
    ]
    return table[tuple(cells)] * local_light[2].clamp_min(0)[..., None]
