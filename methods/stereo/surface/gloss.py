"""How a result that has a whole material reflects a light."""

import math

import numpy as np
import torch

from ....core.arrays import Array, chunks
from ....core.brdf import Disney, shade_disney
from ....core.sample import Sample


def reflectance(result: Sample, directions: Array) -> Array:
    """(H, W, 3): the albedo that would look the same from the camera under one light.

    ``directions`` is (1, 3) for a distant light, or (H * W, 1, 3).
    """
    view = result.camera.view_directions() if result.camera else np.array([0, 0, 1], np.float32)
    maps = {**result.layers, "view": np.broadcast_to(view, (*result.shape, 3))}
    names = [name for name in Disney._fields if name in maps]
    flat = {k: maps[k].reshape(-1, maps[k].shape[-1]) for k in ("albedo", "normal", "view", *names)}
    found = np.empty_like(flat["albedo"])
    for part in chunks(len(found), 1):
        here = {name: torch.tensor(values[part]).float() for name, values in flat.items()}
        light = torch.tensor(directions[part] if directions.ndim == 3 else directions).float()
        material = Disney(here["albedo"], **{name: here[name][:, 0] for name in names})
        shaded = shade_disney(material, here["normal"], here["view"], light)[:, 0]
        cosine = (here["normal"] * light[..., 0, :]).sum(1, keepdim=True).clamp_min(1e-6)
        found[part] = (math.pi * shaded / cosine).numpy()
    return found.reshape(*result.shape, 3)
