"""Training of the spatial stage, on what the frozen per-pixel stage makes of whole scenes."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ....core.brdf import Disney, shade_disney
from ...training.devices import full_precision
from ...training.loop import Lesson
from ...training.randomness import Random
from ...training.scenes import SHAPE
from ...training.supply import Supply, soften
from ...training.window import Window
from .material import decode, material_error
from .pixel_lesson import chord, degrees, light_count, scene_batch
from .pixel_net import PixelNet
from .planes import turn
from .spatial_net import Fields, SpatialNet, pack, quarter_turn

_SCENES_A_BATCH = 4
_RELIT_PIXELS, _RELIT_LIGHTS = 1024, 6
_CHUNK_OBSERVATIONS = 24_000


class _Example(NamedTuple):
    """Pictures, channels first, padded to one size."""

    fields: Tensor
    state: Tensor
    truth: Tensor
    """The normal, whether the material is known, and its thirteen numbers."""


@torch.no_grad()
def _example(pixel_net: PixelNet, supply: Supply, index: int) -> _Example:
    random = Random(hash((index, 3)), supply.device)
    lights, brief = min(96, light_count(random)), random.number() < 0.1
    # Rendering a few more lights than are used leaves room to choose the narrower rigs.
    scene = soften(random, supply.scene(index, lights=min(96, lights + lights // 3)))
    batch = scene_batch(random, [scene], None, lights)
    chunks = zip(*(t.split(_CHUNK_OBSERVATIONS // lights, -1) for t in batch[:3]), strict=True)
    found = [pixel_net(*(t.contiguous() for t in chunk), brief) for chunk in chunks]
    fields = torch.cat([pack(estimate, brief) for estimate in found], 1)
    state = torch.cat([estimate.state for estimate in found])
    truth = torch.column_stack([batch.normal.T, batch.has_material, *batch.material])  # type: ignore[list-item]
    margins = 0, SHAPE[1] - scene.mask.shape[1], 0, SHAPE[0] - scene.mask.shape[0]
    fields, state, truth = (
        pad(scene.picture(values).permute(2, 0, 1), margins) for values in (fields.T, state, truth)
    )
    return _Example(fields, state.permute(1, 2, 0).contiguous().half(), truth)


def _stacked(examples: list[_Example], quarter_turns: int = 0) -> _Example:
    fields, state, truth = zip(*examples, strict=True)
    packed, true = torch.stack(fields, 1), torch.stack(truth, 1)
    for _ in range(quarter_turns):
        packed, true = quarter_turn(packed), true.rot90(1, (2, 3))
        true = torch.cat([turn(true[:3], true.new_zeros(()), true.new_ones(())), true[3:]])
    return _Example(packed, torch.stack(state).rot90(quarter_turns, (1, 2)).float(), true)


def _relighting_error(
    random: Random, found: Disney, normal: Tensor, truth: Disney, true_normal: Tensor
) -> Tensor:
    """How unlike the two surfaces look, (P,), under lights scattered about the highlight."""
    view = normal.new_tensor([0, 0, 1]).expand_as(normal)
    light = (true_normal + view)[:, None] + 0.7 * random.normal(len(normal), _RELIT_LIGHTS, 3)
    light = torch.nn.functional.normalize(light + 0.5 * (true_normal - view)[:, None], dim=-1)
    white = 3 * truth.base_colour.mean(1)[:, None, None] + 0.1
    shown = [
        (shade_disney(material, facing, view, light) * (math.pi / white)).tanh()
        for material, facing in ((found, normal), (truth, true_normal))
    ]
    return ((shown[0] - shown[1]).square().mean((1, 2)) + 1e-4).sqrt()


def _losses(net: SpatialNet, random: Random, batch: _Example) -> dict[str, Tensor]:
    found, fields = net(batch.fields, net.embed(batch.state)), Fields.unpack(batch.fields)
    mask = fields.mask[0]
    error = chord(found.normal, batch.truth[:3])
    doubt = error.detach() * (-found.log_error[0]).exp() + found.log_error[0]
    losses = {"normal": (error * mask).mean(), "error": 0.01 * (doubt * mask).mean()}

    judged = ((batch.truth[3] > 0) & (fields.log_scale[0] > -11)).flatten().nonzero()[:, 0]
    if not len(judged):
        return losses
    judged = judged[random.indices(len(judged), _RELIT_PIXELS)]
    code, normal, log_scale, colour, truth = (
        picture.flatten(1)[:, judged]
        for picture in (found.material, found.normal, fields.log_scale, fields.colour, batch.truth)
    )
    with full_precision(mask.device):
        material, true = decode(code, log_scale[0].exp(), colour), Disney(truth[4:7].T, *truth[7:])
        relit = _relighting_error(random, material, normal.detach().T, true, truth[:3].T)
    return losses | {
        "material": 0.015 * material_error(material, true).mean(),
        "relighting": 0.25 * relit.mean(),
    }


def spatial_lesson(net: SpatialNet, pixel_net: PixelNet, supply: Supply) -> Lesson:
    def example(index: int) -> _Example:
        return _example(pixel_net, supply, index)

    window = Window(example, size=800, new_per_step=0.4)
    held_out = [example(index) for index in supply.validation]

    def losses(random: Random, step: int) -> dict[str, Tensor]:
        with full_precision(supply.device):
            examples = [window.draw(random, step) for _ in range(_SCENES_A_BATCH * supply.breadth)]
            batch = _stacked(examples, random.integer(0, 3))
        return _losses(net, random, batch)

    def validate() -> dict[str, float]:
        errors = []
        for batch in (_stacked([one]) for one in held_out):
            fields, found = Fields.unpack(batch.fields), net(batch.fields, net.embed(batch.state))
            both = [degrees(n, batch.truth[:3]) for n in (found.normal, fields.normal)]
            errors.append(torch.stack(both)[:, fields.mask[0] > 0].mean(1))
        after, before = torch.stack(errors).mean(0).tolist()
        return {"degrees": after, "degrees_per_pixel": before}

    return Lesson(net, losses, validate, learning_rate=2e-3)
