"""MERL materials: the table for direct light, and a fitted Principled material for bounces."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch

from ...core.arrays import Array, dot
from ...core.brdf import Disney, shade_disney, shade_merl
from ...core.lights import cap_directions
from ...core.merl import read_merl
from .materials import ALBEDO, COLUMNS, Material, uniform

_ROUGHNESSES = torch.linspace(0.05, 1, 39)
_VIEW = np.array([0.5, 0, np.sqrt(0.75)])
_DIELECTRIC_REFLECTANCE = 0.08

_read = lru_cache(maxsize=2)(read_merl)


def measured_material(path: Path) -> Material:
    return Material(
        "merl", uniform(_fit_file(path)), {"brdf": "merl", "table": path.name}, _read(path)
    )


@cache
def _fit_file(path: Path) -> Array:
    return fit_principled(_read(path))


def fit_principled(table: Array) -> Array:
    """Disney parameters whose two lobes best match the table and reflect as much light."""
    # Half vectors crowd towards the normal, so that the sharpest highlight is still sampled.
    steps, turns = (axis.ravel() for axis in (np.mgrid[:64, :24] + 0.5) / [[[64]], [[24]]])
    half = cap_directions(steps**4, turns, 60)
    light = 2 * dot(half, _VIEW)[:, None] * half - _VIEW
    solid_angle = steps**3 * dot(half, _VIEW) * (light[:, 2] > 0.05)

    count = len(_ROUGHNESSES)
    normal, view, lights = (torch.tensor(v).float() for v in ([[0, 0, 1]], _VIEW[None], light))
    target = shade_merl(torch.from_numpy(table), normal, view, lights)[0].numpy()
    white_metal = Disney(torch.ones(count, 3), metallic=1.0, roughness=_ROUGHNESSES)
    highlights = shade_disney(white_metal, normal.expand(count, 3), view.expand(count, 3), lights)
    matte = np.maximum(light[:, 2], 0) / np.pi

    # Relative error, as a highlight can be thousands of times brighter than the rest.
    weight = np.sqrt(solid_angle / (target.mean(axis=1) + 0.01))[:, None]
    fits = []
    for roughness, highlight in zip(_ROUGHNESSES.tolist(), highlights[..., 0].numpy(), strict=True):
        lobes = np.stack([matte, highlight], axis=1)
        colours = np.linalg.lstsq(lobes * weight, target * weight, rcond=None)[0].clip(1e-6)
        colours *= (solid_angle @ target + 1e-12) / (solid_angle @ lobes @ colours)
        fits.append((np.square((lobes @ colours - target) * weight).sum(), roughness, colours))
    _, roughness, (diffuse, facing) = min(fits, key=lambda fit: fit[0])

    # The highlight is a white coat over what diffuse colour there is, and for the rest, metal.
    coat = min(facing.min(), _DIELECTRIC_REFLECTANCE) * diffuse.sum() / (diffuse + facing).sum()
    metal = facing - coat
    metallic = metal.sum() / (diffuse + metal).sum()
    row = np.zeros(3 + len(COLUMNS), np.float32)
    row[ALBEDO] = np.minimum(diffuse + metal, 1)
    row[COLUMNS["metallic"]], row[COLUMNS["roughness"]] = metallic, roughness
    row[COLUMNS["specular"]] = min(coat / _DIELECTRIC_REFLECTANCE / max(1 - metallic, 0.1), 4)
    return row
