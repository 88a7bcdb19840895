"""Direct light, evaluated exactly."""

import numpy as np
import torch

from ...core.arrays import Array, chunks
from ...core.brdf import Disney, shade_disney, shade_lambert, shade_merl
from ...core.lights import Lights
from .materials import ALBEDO, COLUMNS, Material
from .scene import Surface


def to_disney(parameters: Array) -> Disney:
    """Columns that are all zero become the number 0, so that their lobes are skipped."""
    columns = torch.from_numpy(parameters)
    scalars = {
        name: columns[:, i] if parameters[:, i].any() else 0.0 for name, i in COLUMNS.items()
    }
    return Disney(columns[:, ALBEDO], **scalars)


def direct_light(material: Material, surface: Surface, lights: Lights, lit: Array) -> Array:
    """(P, N, 3) pixel values, given (P, N) booleans for where each light reaches."""
    values = np.empty((*lit.shape, 3), np.float32)
    for part in chunks(*lit.shape):
        directions, strength = lights.arriving_at(surface.points[part])
        parameters = surface.parameters[part]
        normal, view, light = map(
            torch.from_numpy, (surface.normals[part], surface.views[part], directions)
        )
        if material.table is not None:
            reflected = shade_merl(torch.from_numpy(material.table), normal, view, light)
        elif material.model == "lambert":
            reflected = shade_lambert(torch.from_numpy(parameters[:, ALBEDO]), normal, light)
        else:
            reflected = shade_disney(to_disney(parameters), normal, view, light)
        reflected *= torch.from_numpy(lit[part] * strength * np.float32(np.pi))[..., None]
        torch.mul(
            reflected, torch.from_numpy(lights.intensities), out=torch.from_numpy(values[part])
        )
    return values
