"""What an outdoor recipe amounts to, known before anything is rendered."""

from dataclasses import replace

import numpy as np

from ...core.errors import UnshadeError
from ..plan import MAX_OBSERVATIONS, Plan, split_cycle
from .day import draw_day, given_date
from .recipe import OutdoorRecipe

_LAYERS = ("images", "sun_basis", "sky_basis", "shadow", "mask", "sky_mask")
_LONGEST_DAY_MINUTES = 15 * 60


def plan(recipe: OutdoorRecipe) -> Plan:
    """Check the recipe, and list its layers and the file that it draws on."""
    day, blend = recipe.day, recipe.scene.blend
    if day.location and abs(day.location[0]) > 90:
        raise UnshadeError("day.location is LATITUDE,LONGITUDE, and a latitude is within 90")
    if recipe.sky.colour and recipe.sky.model == "physical":
        raise UnshadeError("sky.colour is for a uniform sky: the physical one has its own")
    if blend and not blend.is_file():
        raise UnshadeError(f"there is no file {blend}")
    count = int(_LONGEST_DAY_MINUTES / day.step_minutes)
    if day.location:
        midsummer = "2025-06-21" if day.location[0] > 0 else "2025-12-21"
        longest = replace(day, date=day.date or midsummer)
        count = len(draw_day(longest, np.random.default_rng(0), 0).times)
    given_date(day)
    observations = count * recipe.size[0] * recipe.size[1]
    if observations > MAX_OBSERVATIONS:
        raise UnshadeError(f"times by pixels is over the limit of {MAX_OBSERVATIONS:,} a sample")
    return Plan(
        layers=[*_LAYERS, "albedo", "normal", "depth"],
        sources={"blend": [blend]} if blend else {},
        # One scene cannot be kept apart from itself.
        split_cycle=["train"] if blend else split_cycle({}, 1),
        uses_cycles=True,
        half_stacks=recipe.precision == "half",
        memory_bytes=observations * 70,
    )
