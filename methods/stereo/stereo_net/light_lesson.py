"""Training of the network that estimates lights."""

import torch
from torch import Tensor

from ...training.loop import Lesson
from ...training.pixels import random_materials, select, shade_points
from ...training.randomness import Random
from ...training.rigs import random_rigs, unit
from ...training.scenes import Scene
from ...training.sensor import photograph
from ...training.supply import Supply, some_lights
from ...training.window import Window
from .light_net import SAMPLED_PIXELS, LightNet, Table, tabulate
from .pixel_lesson import chord, degrees
from .planes import aligned
from .silhouette import rim_closeness

_BATCH_OBSERVATIONS = 48_000
_PIXEL_COST = 8
_PALETTE = 12

Example = tuple[Scene, Tensor]


def _as_rendered(
    random: Random, scenes: list[Scene], pixels: list[Tensor], lights: int
) -> tuple[Tensor, Tensor]:
    chosen = [some_lights(random, scene.light, lights) for scene in scenes]
    value = [scene.value[p][:, c] for scene, p, c in zip(scenes, pixels, chosen, strict=True)]
    light = [scene.light[c] for scene, c in zip(scenes, chosen, strict=True)]
    return torch.stack(value).float(), torch.stack(light)


def _reshaded(random: Random, normal: Tensor, lights: int) -> tuple[Tensor, Tensor]:
    """The normals (B, P, 3) under new rigs and materials, which costs far less than a new scene."""
    count, pixels, _ = normal.shape
    # Paper, plaster and cloth are far flatter than most generated surfaces.
    relief = torch.where(
        random.chance(0.3, count, 1, 1), random.log_uniform(0.06, 0.6, count, 1, 1), 1
    )
    normal = unit(torch.cat([normal[..., :2] * relief, 1 - relief + normal[..., 2:] * relief], -1))
    light = random_rigs(random, count, lights, off_centre=0.1)
    kinds = random.log_uniform(0.7, _PALETTE, count, 1)
    kind = (random.uniform(0, 1, count, pixels).square() * kinds).long()
    kind = kind + _PALETTE * torch.arange(count, device=random.device)[:, None]
    material = select(random_materials(random, count * _PALETTE), kind.flatten())
    mottle = random.normal(count, pixels, 1) * 0.6 * random.uniform(0, 1, count, 1, 1) ** 2
    colour = (material.base_colour * mottle.exp().flatten(0, 1)).clamp_max(0.95)
    enclosed = random.uniform(0, 1, count, pixels) < random.uniform(-0.2, 0.9, count, 1)
    enclosed &= (normal[..., 2].mean(1, keepdim=True) < 0.95) | random.chance(0.1, count, pixels)
    value = shade_points(
        random,
        material._replace(base_colour=colour),
        normal.flatten(0, 1),
        light.repeat_interleave(pixels, 0),
        enclosed.flatten(),
    )
    return value.view(count, pixels, lights, 3), light


def _shot_by_hand(random: Random, value: Tensor, light: Tensor) -> Tensor:
    """Values (B, P, N, 3) with the faults of an uncalibrated rig: near lamps, an inexact curve."""
    count, pixels, *_ = value.shape
    nearness = 0.12 * random.uniform(0, 1, count, 1, 1).square()
    falloff = (random.normal(count, pixels, 3) * nearness) @ light.mT
    curve = 1 + 0.07 * random.normal(count, 1, 1, 1) * random.chance(0.6, count, 1, 1, 1)
    return ((value + 1e-9).log() * curve + falloff[..., None]).exp()


@torch.no_grad()
def light_batch(random: Random, examples: list[Example], lights: int) -> tuple[Table, Tensor]:
    """A table of each of two or more scenes, and its lights, (3, B, N)."""
    count, kept = len(examples), len(examples) // 2
    scenes = [scene for scene, _ in examples]
    pixels = [random.indices(len(rim), SAMPLED_PIXELS) for _, rim in examples]
    rims = [rim[p] for (_, rim), p in zip(examples, pixels, strict=True)]
    normal = torch.stack([scene.normal[p] for scene, p in zip(scenes, pixels, strict=True)])
    rendered = _as_rendered(random, scenes[:kept], pixels[:kept], lights)
    reshaded = _reshaded(random, normal[kept:], lights)
    value, light = (torch.cat(pair) for pair in zip(rendered, reshaded, strict=True))
    value, clipped = photograph(random, _shot_by_hand(random, value, light), light)

    # Half of the captures use one lamp, or lamps alike; the others vary up to tenfold.
    uneven = random.uniform(0, 1.2, count, 1) * random.chance(0.5, count, 1)
    power = (random.uniform(-1, 1, count, lights) * uneven).exp()
    value = (value * power[:, None, :, None]).permute(3, 0, 2, 1).contiguous()
    table = tabulate(value, clipped.mT.float().contiguous(), torch.stack(rims))
    return table, light.permute(2, 0, 1) * power


def light_errors(found: Tensor, truth: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Both sets of unit directions in one frame, and the log error of each intensity."""
    ratio = (found.norm(dim=0).clamp_min(1e-6) / truth.norm(dim=0)).log()
    target = unit(truth, 0)
    return aligned(unit(found, 0), target), target, (ratio - ratio.mean(1, keepdim=True)).abs()


def light_lesson(net: LightNet, supply: Supply) -> Lesson:
    def example(index: int) -> Example:
        scene = supply.scene(index, whole=True)
        return scene, rim_closeness(scene.mask)[scene.mask]

    window = Window(example, size=600, new_per_step=0.35)
    held_out = [example(index) for index in supply.validation]
    validation = {n: light_batch(Random(-n, supply.device), held_out, n) for n in (10, 48)}

    def losses(random: Random, step: int) -> dict[str, Tensor]:
        lights = random.count(3, 8) if random.number() < 0.08 else random.count(8, 64)
        scenes = _BATCH_OBSERVATIONS * supply.breadth // (SAMPLED_PIXELS * (lights + _PIXEL_COST))
        examples = [window.draw(random, step) for _ in range(scenes)]
        table, truth = light_batch(random, examples, lights)
        rounds = [light_errors(found, truth) for found in net(table)]
        # The root keeps hopeless scenes, such as a flat mirror, from drowning out the others.
        direction = torch.stack([(chord(*r[:2]).mean(1) + 0.05).sqrt().mean() for r in rounds])
        intensity = torch.stack([(r[2].mean(1) + 0.05).sqrt().mean() for r in rounds])
        early = 0.3 * (direction + 0.3 * intensity)[:-1].sum()
        return {"direction": direction[-1], "intensity": 0.3 * intensity[-1], "early": early}

    def validate() -> dict[str, float]:
        scores = {}
        for count, (table, truth) in validation.items():
            found, target, intensity = light_errors(net(table)[-1], truth)
            scores[f"degrees_{count}_lights"] = float(degrees(found, target).mean())
            scores[f"intensity_{count}_lights"] = float(intensity.mean())
        mean = sum(scores[f"degrees_{count}_lights"] for count in validation) / len(validation)
        return {"degrees": mean} | scores

    # Factorisations and least squares need full precision, and they run through this network.
    return Lesson(net, losses, validate, learning_rate=2e-3, allows_bfloat16=False)
