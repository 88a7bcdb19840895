"""The material that the networks' five numbers a pixel stand for, and the loss on it."""

import torch
from torch import Tensor

from ....core.brdf import Disney


def decode(code: Tensor, scale: Tensor, colour: Tensor) -> Disney:
    """A Disney material from ``code`` (5, P) and the pixel's brightness (P,) and colour (3, P).

    Exposure is unknown, so the base colour and the specular level are both relative to ``scale``.
    """
    brightness, saturation, specular, roughness, metallic = code.clamp(-9, 9).unbind()
    tint = (1 + (colour - 1) * (1 + 0.2 * saturation)).clamp_min(0)
    return Disney(
        base_colour=(tint * (scale * (brightness + 0.5).exp())).T,
        specular=scale * (specular + 1).exp(),
        roughness=0.05 + 0.95 * roughness.sigmoid(),
        metallic=(2 * metallic - 2).sigmoid(),
    )


def material_error(found: Disney, truth: Disney) -> Tensor:
    """A distance between parameters, (P,), that ignores those the true material does not use."""
    metallic = torch.as_tensor(truth.metallic)
    level = truth.base_colour.mean(1).detach()

    def log_ratio(a: Tensor | float, b: Tensor | float, floor: Tensor) -> Tensor:
        return ((a + floor) / (b + floor)).log().abs()

    colour = log_ratio(found.base_colour, truth.base_colour, 0.1 * level[:, None] + 1e-4).mean(1)
    specular = log_ratio(found.specular, truth.specular, 0.5 * level + 1e-3) * (1 - metallic)
    glossy = (metallic + truth.specular / (truth.specular + level + 1e-4)).clamp_max(1)
    roughness = torch.as_tensor(found.roughness - truth.roughness).abs() * glossy
    return colour + 0.3 * specular + 2 * roughness + (found.metallic - metallic).abs()
