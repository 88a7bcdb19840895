import math

import numpy as np
import pytest
import torch

from unshade import Sample
from unshade.core.arrays import scatter, unit
from unshade.core.brdf import Disney, shade_disney
from unshade.core.lights import Lights


def dome(count, cap_deg=55):
    order = np.arange(count)
    z = 1 - (order + 0.5) / count * (1 - math.cos(math.radians(cap_deg)))
    radius = np.sqrt(1 - z * z)
    return np.stack([radius * np.cos(2.39996 * order), radius * np.sin(2.39996 * order), z], 1)


def glossy_ball(lights=24, intensities=1.0, camera=None, **material):
    """An egg, so that no mirroring of it looks the same."""
    y, x = np.mgrid[1.1:-1.1:44j, -1.5:1.5:60j]
    u, v = (0.8 * x + 0.6 * y) / 1.2, (0.8 * y - 0.6 * x) / 0.9
    mask = u * u + v * v < 0.97
    z = np.sqrt(np.maximum(1 - u * u - v * v, 0))
    normal = unit(np.dstack([0.8 * u / 1.2 - 0.6 * v / 0.9, 0.6 * u / 1.2 + 0.8 * v / 0.9, z]))
    normal = torch.tensor(normal[mask], dtype=torch.float32)
    view = torch.tensor(camera.view_directions()[mask]) if camera else torch.tensor([0.0, 0, 1])
    rig = Lights.distant(dome(lights) if isinstance(lights, int) else lights, intensities)
    surface = Disney(
        torch.tensor([0.5, 0.3, 0.15]).expand_as(normal), **{"roughness": 0.35, **material}
    )
    value = math.pi * shade_disney(
        surface, normal, view.expand_as(normal), torch.tensor(rig.directions)
    )
    layers = {
        "images": np.moveaxis(scatter(value.numpy() * rig.intensities, mask), 2, 0),
        "mask": mask[..., None].astype(np.float32),
        "normal": scatter(normal.numpy(), mask),
    }
    return Sample(layers, camera, rig)


@pytest.fixture
def ball():
    return glossy_ball


@pytest.fixture
def rig():
    return dome
