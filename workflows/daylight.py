"""Showing a solved outdoor day at other hours."""

from os import PathLike
from pathlib import Path

from ..core.sample import Sample
from ..core.settings import fill
from ..methods.outdoor.family import Shadows, ViewSettings
from ..methods.outdoor.relighter import LAYERS, Relighter
from .running import read_result


def open_day(source: str | PathLike[str] | Sample, shadows: Shadows = "auto") -> Relighter:
    """A result of ``sun-sky``, or its folder, ready to relight without solving again.

    ``open_day(result).at("2025-06-21T17:30+02:00")`` is a linear (H, W, 3) picture, and
    ``under((east, north, up), sun_colour, sky_colour)`` takes any sun and sky.
    """
    if not isinstance(source, Sample):
        source = read_result(Path(source), LAYERS)
    return Relighter(source, fill(ViewSettings, {"shadows": shadows}).shadows)
