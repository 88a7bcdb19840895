"""Light rigs."""

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from ...core.light_files import read_lights
from ...core.lights import Lights, cap_directions, even_cap
from .recipe import LightRecipe

# The tangents of the angles at which DiLiGenT's panel ends, across and up.
_PANEL = np.array([0.78, 0.49])


def draw_lights(recipe: LightRecipe, centre_m: Array, rng: Generator) -> Lights:
    """The lights for an object whose middle is at ``centre_m``."""

    def draw(limits: tuple[float, float], *shape: int) -> Array:
        return limits[0] + rng.random(shape) * (limits[1] - limits[0])

    if recipe.file:
        rig = read_lights(recipe.file)
    else:
        rig = Lights.distant(_directions(recipe, float(draw(recipe.cap_deg)), rng))
    count = len(rig)
    levels = draw(recipe.intensity, count, 1) * draw((1 - recipe.tint, 1 + recipe.tint), count, 3)
    fields = {**vars(rig), "intensities": rig.intensities * levels}
    if recipe.distance_m and rig.positions_m is None:
        distances = draw(recipe.distance_m, count, 1)
        fields["positions_m"] = centre_m + rig.directions * distances
        fields["intensities"] = fields["intensities"] * distances**2
        fields["axes"], fields["falloff"] = -rig.directions, draw(recipe.falloff, count)
    return Lights.from_record(fields)


def _directions(recipe: LightRecipe, cap_deg: float, rng: Generator) -> Array:
    count = recipe.count
    if recipe.layout == "random":
        return cap_directions(rng.random(count), rng.random(count), cap_deg)
    if recipe.layout == "even":
        return even_cap(count, cap_deg)
    if recipe.layout == "ring":
        return cap_directions(np.ones(count), np.arange(count) / count, cap_deg)
    rows = max(1, round(np.sqrt(count / 1.5)))
    columns = -(-count // rows)
    x, y = np.meshgrid(np.linspace(-1, 1, columns), np.linspace(1, -1, rows))
    return np.column_stack([np.column_stack([x.ravel(), y.ravel()]) * _PANEL, np.ones(x.size)])[
        :count
    ]
