"""A day at a place: its times, and the sun at each."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from ...core.errors import UnshadeError
from ...core.sun import air_mass, sun_directions, to_compass
from .recipe import DayRecipe

_MOST_LATITUDE_DEG = 48
"""Nearer the poles, a winter's day is too short to hold hours between four photos."""
_FIRST_DATE = date(2025, 1, 1)
_EQUINOXES = (date(2025, 3, 20), date(2025, 9, 22))
_EQUINOX_EVERY = 4
_AIR_DEPTH = np.array([0.06, 0.11, 0.22])
_DUST_DEPTH = np.array([0.04, 0.05, 0.06])


@dataclass(frozen=True, eq=False)
class Day:
    location: tuple[float, float]
    times: list[datetime]
    suns: Array
    """(N, 3) directions in the world's frame."""


def draw_day(recipe: DayRecipe, rng: Generator, index: int) -> Day:
    """Every fourth drawn date is an equinox, when the sun's directions lie in one plane."""
    latitude, longitude = rng.uniform(-1, 1, 2) * (_MOST_LATITUDE_DEG, 180)
    location = recipe.location or (round(float(latitude), 3), round(float(longitude), 3))
    when = _FIRST_DATE + timedelta(int(rng.integers(365)))
    if index % _EQUINOX_EVERY == 0:
        when = _EQUINOXES[rng.integers(2)]
    when = given_date(recipe) or when
    noon = datetime.combine(when, time(12), timezone(timedelta(hours=round(location[1] / 15))))
    steps = np.arange(*np.ceil(np.array([-720, 720]) / recipe.step_minutes))
    times = [noon + timedelta(minutes=step * recipe.step_minutes) for step in steps]
    suns = sun_directions(times, location)
    is_up = to_compass(suns)[1] >= recipe.lowest_sun_deg
    if not is_up.any():
        raise UnshadeError(
            f"on {when} at {location[0]},{location[1]} the sun stays below "
            f"{recipe.lowest_sun_deg:g} degrees: choose another date, place or lowest sun"
        )
    return Day(location, [times[i] for i in np.flatnonzero(is_up)], suns[is_up])


def given_date(recipe: DayRecipe) -> date | None:
    try:
        return None if recipe.date is None else date.fromisoformat(recipe.date)
    except ValueError:
        raise UnshadeError(f"day.date is written as 2025-03-20, not {recipe.date!r}") from None


def uniform_colours(suns: Array, haze: float, rng: Generator) -> tuple[Array, Array]:
    """(N, 3) colours of the sun and of a uniform sky, which gets a share of what the sun loses."""
    sun = np.exp(-air_mass(suns)[:, None] * (_AIR_DEPTH + haze * _DUST_DEPTH))
    scattered = rng.uniform(0.5, 0.9) * np.exp(rng.normal(0, 0.06, 3))
    return sun, scattered * (1 - sun) * suns[:, 2:] ** rng.uniform(0.7, 1)
