"""Random materials, as functions of position so that they need no UV layout."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from ...core.arrays import Array
from ..mesh import Mesh
from ..noise import Noise
from .recipe import DISNEY_SCALARS, MaterialRecipe

ALBEDO = slice(0, 3)
COLUMNS = {name: 3 + index for index, name in enumerate(DISNEY_SCALARS)}
FINISHES = ("diffuse", "specular", "metallic")
_PATTERNS = ("uniform", "textured", "superpixel")


@dataclass(frozen=True, eq=False)
class Material:
    model: str
    parameters: Callable[[Array], Array]
    """From (P, 3) points to (P, 13) Disney parameters: base colour, then ``COLUMNS``."""
    record: dict[str, Any] = field(default_factory=dict)
    table: Array | None = None
    """A measured BRDF for direct light; the parameters are then a fit to it."""


def uniform(row: Array) -> Callable[[Array], Array]:
    return lambda points: np.tile(row, (len(points), 1))


def draw_material(recipe: MaterialRecipe, mesh: Mesh, variant: int, rng: Generator) -> Material:
    """A Disney or Lambertian material for the placed ``mesh``."""
    model = "lambert" if recipe.model == "lambert" else "disney"
    pattern = str(rng.choice(_PATTERNS)) if recipe.pattern == "mixed" else recipe.pattern
    finish = FINISHES[variant % 3] if recipe.finish == "each" else recipe.finish
    finish = "diffuse" if model == "lambert" else finish
    count = {"uniform": 1, "textured": 3, "superpixel": recipe.superpixels}[pattern]
    palette = _draw_palette(recipe, finish, count, rng)
    if pattern == "uniform":
        parameters = uniform(palette[0])
    elif pattern == "textured":
        parameters = _texture(palette, float(np.ptp(mesh.vertices, axis=0).max()), rng)
    else:
        parameters = _superpixels(palette, mesh, rng)
    return Material(model, parameters, {"brdf": model, "pattern": pattern, "finish": finish})


def _draw_palette(recipe: MaterialRecipe, finish: str, count: int, rng: Generator) -> Array:
    def draw(limits: tuple[float, float], *shape: int) -> Array:
        return limits[0] + rng.random((count, *shape)) * (limits[1] - limits[0])

    metal_share = {"mixed": recipe.metal_share, "metallic": 1.0}.get(finish, 0.0)
    values = {name: draw(getattr(recipe, name)) for name in DISNEY_SCALARS[1:]}
    values["metallic"] = metal = rng.random(count) < metal_share
    values["roughness"] = np.where(metal, draw(recipe.metal_roughness), values["roughness"])
    if finish == "diffuse":
        values["specular"] = values["clearcoat"] = np.zeros(count)
    # Independent channels alone would make every object garish.
    grey, saturation = draw(recipe.base_colour, 1), rng.random((count, 1))
    colour = grey + (draw(recipe.base_colour, 3) - grey) * saturation
    return np.column_stack([colour, *(values[name] for name in DISNEY_SCALARS)]).astype(np.float32)


def _texture(palette: Array, size_m: float, rng: Generator) -> Callable[[Array], Array]:
    """Veins, spots and stripes of each palette entry over the ones before it."""
    coats = [
        (
            Noise.draw(rng, rng.uniform(6, 40) / size_m * rng.uniform(0.2, 1.3, 3)),
            Noise.draw(rng, rng.uniform(40, 120) / size_m),
            rng.uniform(0, 0.5),
            rng.uniform(0, 0.8),
            rng.uniform(0.5, 3) ** 2,
        )
        for _ in palette[1:]
    ]

    def parameters(points: Array) -> Array:
        values = uniform(palette[0])(points)
        for row, (broad, fine, grain, level, sharpness) in zip(palette[1:], coats, strict=True):
            cover = (broad(points) + grain * fine(points) - level) * sharpness + 0.5
            values += (row - values) * cover.clip(0, 1)[:, None]
        return values

    return parameters


def _superpixels(palette: Array, mesh: Mesh, rng: Generator) -> Callable[[Array], Array]:
    corners = mesh.vertices[mesh.faces].astype(float)
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    chosen = corners[rng.choice(len(areas), len(palette), p=areas / areas.sum())]
    seeds = KDTree((rng.dirichlet(np.ones(3), (len(palette), 1)) @ chosen)[:, 0])
    return lambda points: palette[seeds.query(points)[1]]
