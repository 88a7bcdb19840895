"""Surface points shaded on the fly, with cast shadows and one bounce, in torch alone.

The idea is from Logothetis et al., "PX-NET" (2021). Here a point's surroundings are a few discs on
its sky, and the same discs both block the lights and throw light back, so the two effects agree.
"""

import math

import torch
from torch import Tensor

from ...core.brdf import Disney, shade_disney
from .randomness import Random
from .rigs import direction, unit

_OCCLUDERS = 3


def random_normals(random: Random, count: int) -> Tensor:
    """Mostly as a sphere shows them, with extra steep ones and extra flat ones."""
    kind = random.uniform(0, 1, count)
    power = torch.where(kind < 0.15, 0.9, torch.where(kind < 0.88, 0.5, 0.05))
    return direction(random.uniform(0.002, 1, count) ** power, random.uniform(0, math.tau, count))


def random_colours(random: Random, count: int) -> Tensor:
    hue = random.uniform(0.03, 1, count, 3) ** (random.uniform(0, 1.3, count, 1).square())
    return hue / hue.amax(1, keepdim=True) * random.uniform(0.17, 0.97, count, 1).square()


def random_materials(random: Random, count: int) -> Disney:
    """Paints, plastics, ceramics, cloth, metals and metallic paints."""

    def sometimes(probability: float) -> Tensor:
        return random.uniform(0, 1, count) * random.chance(probability, count)

    kind = random.uniform(0, 1, count)
    metallic = torch.where(kind < 0.2, random.uniform(0.3, 1, count), (kind < 0.3).float())
    return Disney(
        base_colour=random_colours(random, count),
        metallic=metallic,
        subsurface=sometimes(0.3),
        specular=sometimes(0.92) * (1 + 2 * sometimes(0.2)),
        specular_tint=sometimes(0.2),
        roughness=0.08 + 0.12 * metallic + 0.8 * random.uniform(0, 1, count) ** 1.6,
        sheen=sometimes(0.15),
        clearcoat=2 * sometimes(0.3),
        clearcoat_gloss=random.uniform(0, 1, count),
    )


def select(material: Disney, points: Tensor) -> Disney:
    """The material of some of the points."""
    return Disney(*(p[points] if isinstance(p, Tensor) else p for p in material))  # type: ignore[arg-type]


def shade_points(
    random: Random, material: Disney, normal: Tensor, light: Tensor, enclosed: Tensor
) -> Tensor:
    """Pixel values, (P, N, 3), of points under unit lights given as (P, N, 3).

    ``enclosed`` marks the points that have other surfaces around them.
    """
    count = len(normal)
    lens = random.normal(count, 3) * random.uniform(0, 0.17, count, 1).square()
    view = unit(lens + normal.new_tensor([0, 0, 1]))
    value = math.pi * shade_disney(material, normal, view, light)

    # A pixel on an edge, or over relief finer than itself, averages different normals.
    mixed = random.chance(0.15, count).nonzero()[:, 0]
    offset = random.normal(len(mixed), 3) * random.log_uniform(0.04, 0.5, len(mixed), 1)
    offset = offset - normal[mixed] * (offset * normal[mixed]).sum(1, keepdim=True)
    surface = select(material, mixed), view[mixed], light[mixed]
    value[mixed] = (math.pi / 2) * sum(
        shade_disney(surface[0], unit(normal[mixed] + side), *surface[1:])
        for side in (offset, -offset)
    )

    # Measured materials fall off towards the terminator a little faster or slower than the model.
    cosine = (light @ normal[..., None]).clamp_min(0.02)
    bend = random.normal(count, 1, 1) * 0.08 * random.chance(0.5, count, 1, 1)
    value = value * (cosine.log() * bend).exp()

    inside = enclosed.nonzero()[:, 0]
    visible, bounce = _surroundings(random, select(material, inside), normal[inside], light[inside])
    value[inside] = value[inside] * visible[..., None] + bounce
    return value


def _surroundings(
    random: Random, material: Disney, normal: Tensor, light: Tensor
) -> tuple[Tensor, Tensor]:
    """How much of each light arrives, (P, N), and the light that the occluders add, (P, N, 3)."""
    count = len(normal)
    shape = count, _OCCLUDERS
    view = normal.new_tensor([0, 0, 1]).expand(count, 3)

    # Each disc stops short of the view axis, or the camera could not see the point.
    depth = random.uniform(0.3, 1.5, count, 1)
    gap = (random.uniform(0, 1, *shape) * depth).clamp_min(0.02)
    radius = random.uniform(0.3, 1.9, *shape).clamp_max(math.pi / 2)
    facing = torch.atan2(normal[:, 1:2], normal[:, :1]) + 1.8 * random.normal(*shape)
    centre = direction((gap + radius).cos(), facing)
    present = random.chance(0.6, *shape)
    present[:, 0] = True
    edge = torch.where(present, radius.cos(), 2.0)[..., None]
    sharpness = random.log_uniform(15, 300, count, 1, 1)
    towards = centre @ light.mT
    visible = ((edge - towards) * sharpness + 0.5).clamp(0, 1).prod(1)

    # A disc's lit face is a patch that looks roughly back at the point, and may be shadowed too.
    patch = unit(0.45 * random.normal(*shape, 3) - centre + 0.3 * view[:, None])
    patch_edge = edge + 0.25 * random.normal(*shape, 1) + 0.1
    patch_visible = ((patch_edge - towards) * 4 + 0.5).clamp(0, 1).prod(1)
    height = (centre * normal[:, None]).sum(-1).clamp(-1, 1).asin()
    above = ((height + radius) / (2 * radius)).clamp(0, 1)
    share = radius.sin().square() * torch.maximum(height.sin(), above.square()) * present
    share = share / (share.sum(1, keepdim=True) / 0.8).clamp_min(1)
    share = share * random.uniform(0.3, 1.4, count, 1)
    lit = (patch @ light.mT).clamp_min(0)
    later_bounces = random.uniform(0, 0.25, count, 1, 1) * (light[..., 2] * patch_visible)[:, None]
    irradiance = ((lit * patch_visible[:, None] + later_bounces) * share[..., None]).sum(1)

    base = material.base_colour
    other = torch.where(random.chance(0.6, count, 1), base, random_colours(random, count))
    metallic = torch.as_tensor(material.metallic).reshape(-1, 1)
    bounce = irradiance[..., None] * (other * base * (1 - 0.6 * metallic))[:, None]

    # The glossy lobe mirrors one more patch, whose own highlight then shows as a false one.
    roughness = torch.as_tensor(material.roughness)
    mirror = unit(2 * normal[:, 2:] * normal - view + random.normal(count, 3) * roughness[:, None])
    hidden = ((centre @ mirror[..., None] - edge) * 3 + 0.5).clamp(0, 1).amax(1)
    wall = unit(0.5 * random.normal(count, 3) - mirror + 0.7 * view)
    blurred = Disney(
        other,
        material.metallic,
        specular=material.specular,
        roughness=(roughness * random.uniform(1, 1.8, count)).clamp_max(1),
    )
    seen = math.pi * shade_disney(blurred, wall, -mirror, light)
    fresnel = 0.05 + 0.5 * (1 - normal[:, 2:]) ** 5
    mirrored = (fresnel + (base - fresnel) * metallic) * hidden
    mirrored = mirrored * ((wall * mirror).sum(1, keepdim=True) < -0.1)
    mirrored = mirrored * random.uniform(0.2, 1.2, count, 1)
    return visible, bounce + seen * patch_visible[..., None] * mirrored[:, None]
