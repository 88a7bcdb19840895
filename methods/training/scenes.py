"""Whole pictures rendered on the fly, in torch alone: ray-marched shadows and glossy bounces."""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from ...core.brdf import Disney, shade_disney, surface_frame
from ...core.lights import Lights
from ...core.sample import Sample
from .pixels import random_materials, select
from .randomness import Random
from .reliefs import EMPTY, Field, random_relief, waves
from .rigs import direction, random_rigs, unit

SHAPE = 48, 56
_FINENESS = 2
_MARCH_STEPS = 14
_MATTE_RAYS, _GLOSSY_RAYS = 12, 5


class Scene(NamedTuple):
    """A picture's P object pixels under N unit lights, with the truth."""

    mask: Tensor
    """(H, W) booleans."""
    value: Tensor
    """(P, N, 3), in half precision."""
    light: Tensor
    normal: Tensor
    material: Disney | None

    @classmethod
    def from_sample(cls, sample: Sample) -> Self:
        assert sample.lights is not None
        mask, layers = sample.mask, sample.layers

        def pixels(name: str) -> Tensor:
            return torch.from_numpy(layers[name][mask]).squeeze(1)

        value = np.asarray(layers["images"])[:, mask] / sample.lights.intensities[:, None]
        material = None
        if {"albedo", "metallic", "specular", "roughness"} <= layers.keys():
            scalars = {name: pixels(name) for name in Disney._fields if name in layers}
            material = Disney(pixels("albedo"), **scalars)
        value = torch.from_numpy(value).transpose(0, 1).clamp(0, 6e4).half().contiguous()
        light = torch.from_numpy(sample.lights.directions)
        return cls(torch.from_numpy(mask), value, light, pixels("normal"), material)

    def to(self, device: torch.device) -> Self:
        def moved(values: tuple) -> list:
            return [v.to(device) if isinstance(v, Tensor) else v for v in values]

        return type(self)(*moved(self[:4]), self.material and Disney(*moved(self.material)))  # type: ignore[call-arg]

    def to_sample(self) -> Sample:
        layers = {"normal": self.normal, "mask": torch.ones_like(self.normal[:, 0])}
        if self.material is not None:
            layers["albedo"] = self.material.base_colour
            scalars = zip(Disney._fields[1:], self.material[1:], strict=True)
            layers |= {name: value for name, value in scalars if isinstance(value, Tensor)}
        pictures = {name: self.picture(v.view(len(v), -1)) for name, v in layers.items()}
        pictures["images"] = self.picture(self.value).permute(2, 0, 1, 3).contiguous()
        lights = Lights.distant(self.light.cpu().numpy())
        return Sample({name: p.cpu().numpy() for name, p in pictures.items()}, lights=lights)

    def picture(self, values: Tensor) -> Tensor:
        """Per-pixel values, (P, ...), laid out as (H, W, ...) with zeros for the background."""
        picture = torch.zeros(*self.mask.shape, *values.shape[1:], device=values.device)
        picture[self.mask] = values.float()
        return picture


class Terrain:
    """A height field sampled for one picture, which rays can be marched over."""

    def __init__(self, field: Field, shape: tuple[int, int], device: torch.device) -> None:
        height, width = shape

        def grid(fineness: int) -> Tensor:
            x = (torch.arange(width * fineness, device=device) + 0.5) / fineness - width / 2
            y = height / 2 - (torch.arange(height * fineness, device=device) + 0.5) / fineness
            return torch.cartesian_prod(y, x).flip(1)

        points = grid(1)
        self.mask = (field(points) > EMPTY).view(height, width)
        self.points = points[self.mask.flatten()]
        self.height = field(self.points)
        nudges = 0.02 * torch.tensor([[1, 0], [0, 1], [-1, 0], [0, -1]], device=device)
        rises = field((self.points + nudges[:, None]).flatten(0, 1)).view(4, -1) - self.height
        # Of the two one-sided slopes, the gentler is the one that does not cross a cliff.
        slopes = torch.where(rises[:2].abs() < rises[2:].abs(), rises[:2], -rises[2:]) / 0.02
        self.normal = unit(torch.stack([-slopes[0], -slopes[1], torch.ones_like(self.height)], 1))
        fine = field(grid(_FINENESS)).clamp_min(EMPTY / 10) - EMPTY / 10
        self._fine = fine.view(1, 1, height * _FINENESS, width * _FINENESS)
        self._to_grid = points.new_tensor([2 / width, -2 / height])
        reach = math.log10(0.7 * max(height, width))
        self._distances = torch.logspace(-0.1, reach, _MARCH_STEPS, device=device)

    def clearance(self, rays: Tensor) -> Tensor:
        """The sine by which rays (P or 1, K, 3) pass over the surface at each step: (S, P, K)."""
        distance = self._distances[:, None, None]
        across = (self.points * self._to_grid)[:, None]
        across = across + (rays[..., :2] * self._to_grid) * distance[..., None]
        ground = grid_sample(self._fine, across.flatten(0, 1)[None], align_corners=False)
        start = (self.height + 0.15 / self.normal[:, 2].clamp_min(0.2) - EMPTY / 10)[:, None]
        return (start - ground.view(across.shape[:3])) / distance + rays[..., 2]

    def hits(self, rays: Tensor) -> Tensor:
        """The pixel that each of the rays (P, K, 3) meets first, or -1."""
        blocked, step = (self.clearance(rays) < 0).max(0)
        across = self.points[:, None] + rays[..., :2] * self._distances[step][..., None]
        height, width = self.mask.shape
        column = (across[..., 0] + width / 2).long().clamp(0, width - 1)
        row = (height / 2 - across[..., 1]).long().clamp(0, height - 1)
        index = self.mask.flatten().cumsum(0).view(height, width) - 1
        return torch.where(blocked & self.mask[row, column], index[row, column], -1)


def _paint(random: Random, points: Tensor, size: int) -> Disney:
    """A few materials in patches, with a mottled colour."""
    count = random.count(1, 6)
    patches = [waves(random, size * random.number(0.25, 1.5))(points) for _ in range(count)]
    material = select(random_materials(random, count), torch.stack(patches).argmax(0))
    mottle = waves(random, random.number(3, 30), 16)(points)[:, None]
    mottle = mottle * (1 + 0.3 * random.normal(3)) * 0.5 * random.number() ** 3
    grain = random.normal(len(points), 1) * 0.15 * random.number() ** 3
    colour = material.base_colour ** random.number(0.5, 1) * (mottle + grain).exp()
    return material._replace(base_colour=colour.clamp_max(0.95))


def _gather_rays(random: Random, material: Disney, normal: Tensor) -> tuple[Tensor, Tensor]:
    """Directions (P, K, 3) from the matte and glossy lobes, and each one's weight (P, K, 3).

    All pixels share one pattern, so the sampling error is as smooth as real bounced light is.
    """

    def spiral(count: int) -> tuple[Tensor, Tensor]:
        order = torch.arange(count, device=normal.device)
        return (order + random.number(0.2, 0.8)) / count, 2.39996 * order + random.number(0, 7)

    frame, view = surface_frame(normal), normal.new_tensor([0, 0, 1])
    radius, azimuth = spiral(_MATTE_RAYS)
    matte = direction((1 - radius).sqrt(), azimuth) @ frame
    radius, azimuth = spiral(_GLOSSY_RAYS)
    alpha2 = torch.as_tensor(material.roughness)[:, None] ** 4
    cos_half = ((1 - radius) / (1 + (alpha2 - 1) * radius)).sqrt()
    half = direction(cos_half, azimuth.expand_as(cos_half)) @ frame
    rays = torch.cat([matte, 2 * half[..., 2:] * half - view], 1)

    half = unit(rays + view)
    cos_half = (half * normal[:, None]).sum(-1).clamp(0, 1)
    glossy = alpha2 * cos_half / (1 + (alpha2 - 1) * cos_half.square() + 1e-7).square()
    density = _GLOSSY_RAYS * glossy / (4 * half[..., 2].clamp_min(1e-3))
    density = density + _MATTE_RAYS * (rays * normal[:, None]).sum(-1).clamp_min(1e-3)
    reflected = shade_disney(material._replace(clearcoat=0), normal, view.expand_as(normal), rays)
    return rays, (math.pi * reflected / density[..., None]).clamp_max(0.4)


def render(random: Random, terrain: Terrain, material: Disney, light: Tensor) -> Scene:
    """Direct light and three bounces; the first bounce is glossy at both ends."""
    normal = terrain.normal
    view = normal.new_tensor([0, 0, 1]).expand_as(normal)
    visible = (terrain.clearance(light[None]).amin(0) * random.count(6, 40) + 0.5).clamp(0, 1)
    direct = math.pi * shade_disney(material, normal, view, light) * visible[..., None]

    rays, weight = _gather_rays(random, material, normal)
    hits = terrain.hits(rays)
    receiver, ray = ((hits >= 0) & (weight.amax(-1) > 2e-3)).nonzero().unbind(1)
    source, weight = hits[receiver, ray], weight[receiver, ray][:, None]
    # A few rays cannot find a sharp highlight, so the surface that they meet is made rougher.
    roughness = torch.as_tensor(material.roughness).clamp_min(0.3)
    rough = Disney(material.base_colour, material.metallic, 0, material.specular, 0, roughness)
    back = -rays[receiver, ray]
    back = unit(back + normal[source] * (0.1 - (back * normal[source]).sum(1, True)).clamp_min(0))
    arriving = math.pi * shade_disney(select(rough, source), normal[source], back, light)
    bounce = torch.zeros_like(direct)
    bounce.index_add_(0, receiver, arriving * visible[source][..., None] * weight)
    value = direct + bounce
    for _ in range(2):
        bounce = torch.zeros_like(direct).index_add_(0, receiver, bounce[source] * weight)
        value += bounce
    return Scene(terrain.mask, value.clamp_max(6e4).half(), light, normal, material)


@torch.no_grad()
def random_scene(random: Random, shape: tuple[int, int] = SHAPE, lights: int = 64) -> Scene:
    light = random_rigs(random, 1, lights, off_centre=0.1)[0, random.permutation(lights)]
    while True:
        terrain = Terrain(random_relief(random, max(shape)), shape, random.device)
        if terrain.mask.float().mean() > 0.15:
            return render(random, terrain, _paint(random, terrain.points, max(shape)), light)
