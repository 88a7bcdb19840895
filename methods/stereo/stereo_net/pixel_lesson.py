"""Training of the per-pixel stage."""

from typing import NamedTuple

import torch
from torch import Tensor

from ....core.brdf import Disney
from ...training.devices import full_precision
from ...training.loop import Lesson
from ...training.pixels import random_materials, random_normals, select, shade_points
from ...training.randomness import Random
from ...training.rigs import random_rigs
from ...training.scenes import Scene
from ...training.sensor import miscalibrate, photograph
from ...training.supply import Supply, soften, some_lights
from ...training.window import Window
from .material import decode, material_error
from .pixel_net import PixelNet
from .planes import dot

_BATCH_OBSERVATIONS = 16_000
_PIXEL_COST = 12
"""A pixel's own layers cost about as much as this many observations."""
_SCENES_A_BATCH = 12
_STAGE_WEIGHTS = 0.1, 0.15, 0.3, 1.0


class PixelBatch(NamedTuple):
    value: Tensor
    light: Tensor
    clipped: Tensor
    normal: Tensor
    material: Disney
    has_material: Tensor | bool = True


def planes(tensor: Tensor) -> Tensor:
    """From pixels x lights x channels to the networks' channels x lights x pixels."""
    return tensor.permute(*reversed(range(tensor.ndim))).float().contiguous()


def light_count(random: Random) -> int:
    """Mostly the numbers that people shoot, and now and then the extremes."""
    kind = random.number()
    return random.count(*((3, 7) if kind < 0.08 else (7, 48) if kind < 0.6 else (40, 160)))


@torch.no_grad()
def generated_batch(random: Random, pixels: int, lights: int) -> PixelBatch:
    """Unrelated pixels, each with a rig, a material, surroundings and a camera of its own."""
    light = random_rigs(random, pixels, lights)[:, random.permutation(lights)]
    normal, material = random_normals(random, pixels), random_materials(random, pixels)
    value = shade_points(random, material, normal, light, random.chance(0.7, pixels))
    value, clipped = (t[:, 0] for t in photograph(random, value[:, None], light))
    light = miscalibrate(random, light)
    return PixelBatch(planes(value), planes(light), planes(clipped), planes(normal), material)


@torch.no_grad()
def scene_batch(random: Random, scenes: list[Scene], pixels: int | None, lights: int) -> PixelBatch:
    """Photograph some pixels of each scene, or all those of one, under some of its lights."""
    values, directions, truths = [], [], []
    for scene in scenes:
        chosen, count = some_lights(random, scene.light, lights), len(scene.normal)
        picked = random.indices(count, pixels) if pixels else torch.arange(count).to(chosen)
        values.append(scene.value[picked].index_select(1, chosen))
        directions.append(scene.light[chosen])
        truths.append(_truth(scene, picked))
    light = torch.stack(directions)
    value, clipped = photograph(random, torch.stack(values).float(), light)
    light = miscalibrate(random, light).repeat_interleave(value.shape[1], 0)
    normal, known, *material = (torch.cat(parts) for parts in zip(*truths, strict=True))
    seen = planes(value.flatten(0, 1)), planes(light), planes(clipped.flatten(0, 1))
    return PixelBatch(*seen, planes(normal), Disney(*material), known > 0)


def _truth(scene: Scene, picked: Tensor) -> list[Tensor]:
    """The normals, whether the material is known, and each of its parameters in full."""
    normal = scene.normal[picked]
    ones = torch.ones_like(normal[:, 0])
    colour, *scalars = select(scene.material, picked) if scene.material else Disney(normal.abs())
    return [normal, ones * bool(scene.material), colour, *(ones * value for value in scalars)]


def chord(normal: Tensor, truth: Tensor) -> Tensor:
    """The distance between unit vectors: their angle, near enough, and smooth at zero."""
    return (dot(normal - truth, normal - truth) + 1e-6).sqrt()


def degrees(normal: Tensor, truth: Tensor) -> Tensor:
    return 2 * ((normal - truth).norm(dim=0) / 2).clamp_max(1).asin().rad2deg()


def spread_error(spread: Tensor, miss: Tensor) -> Tensor:
    """Negative log likelihood of the normal's error (3, P) under an elongated Laplace law."""
    size, a, b = spread.unbind()
    x, y, z = miss.detach().unbind()
    trace = (1 + a * a + b * b).sqrt()
    distance = trace * (x * x + y * y) - a * (x * x - y * y) - 2 * b * x * y + z * z
    return (distance.clamp_min(0) + 1e-6).sqrt() * (-size).exp() + size


def pixel_losses(net: PixelNet, batch: PixelBatch, brief: bool = False) -> dict[str, Tensor]:
    found = net(batch.value, batch.light, batch.clipped, brief)
    errors = torch.stack([chord(normal, batch.normal).mean() for normal in found.normals[1:]])
    weights = errors.new_tensor(_STAGE_WEIGHTS[-len(errors) :])
    material = decode(found.material, found.scale, found.colour)
    judged = (found.scale > 1e-5) & batch.has_material
    return {
        "normal": errors[-1],
        "early_normals": (errors * weights)[:-1].sum(),
        "material": 0.03 * (material_error(material, batch.material) * judged).mean(),
        "spread": 0.01 * spread_error(found.spread, found.normals[-1] - batch.normal).mean(),
    }


def _batch_shape(random: Random, supply: Supply) -> tuple[int, int]:
    lights = light_count(random)
    return _BATCH_OBSERVATIONS * supply.breadth**2 // (lights + _PIXEL_COST), lights


def _scores(net: PixelNet, batches: dict[str, PixelBatch]) -> dict[str, float]:
    scores = {
        name: float(degrees(net(b.value, b.light, b.clipped).normals[-1], b.normal).mean())
        for name, b in batches.items()
    }
    return {"degrees": sum(scores.values()) / len(scores)} | scores


def _generated_validation(supply: Supply) -> dict[str, PixelBatch]:
    random, pixels = Random(-1, supply.device), min(3000, 32 * len(supply.validation))
    return {f"generated_{n}_lights": generated_batch(random, pixels, n) for n in (10, 96)}


def point_lesson(net: PixelNet, supply: Supply) -> Lesson:
    """Learn from unrelated points alone, which are the cheapest and the most varied."""
    validation = _generated_validation(supply)

    def losses(random: Random, step: int) -> dict[str, Tensor]:
        with full_precision(supply.device):
            batch = generated_batch(random, *_batch_shape(random, supply))
        return pixel_losses(net, batch)

    return Lesson(net, losses, lambda: _scores(net, validation), 4e-3, batches_per_step=2)


def scene_lesson(net: PixelNet, supply: Supply) -> Lesson:
    """Learn mostly from pixels of whole scenes, whose shadows and bounces are traced."""

    def example(index: int) -> Scene:
        return soften(Random(index), supply.scene(index, lights=96, whole=True))

    window = Window(example, size=400, new_per_step=0.12)
    random, held_out = Random(-2, supply.device), [example(i) for i in supply.validation]
    validation = {f"scenes_{n}_lights": scene_batch(random, held_out, 64, n) for n in (10, 96)}
    validation |= _generated_validation(supply)

    def losses(random: Random, step: int) -> dict[str, Tensor]:
        pixels, lights = _batch_shape(random, supply)
        with full_precision(supply.device):
            if random.number() < 0.35:
                batch = generated_batch(random, pixels, lights)
            else:
                scenes = [window.draw(random, step) for _ in range(_SCENES_A_BATCH)]
                batch = scene_batch(random, scenes, pixels // _SCENES_A_BATCH, lights)
        return pixel_losses(net, batch, brief=random.number() < 0.06)

    return Lesson(net, losses, lambda: _scores(net, validation), 2.5e-3, batches_per_step=3)
