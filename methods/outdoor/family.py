"""The outdoor family's catalogue entries and settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...core.colour import ColourSpace
from ...core.settings import advanced, setting
from ..entry import Family, Method

Shadows = Literal["auto", "carried", "cast", "none"]
LOWEST_SUN_DEG = 2
"""Photos with a lower sun are left out."""


@dataclass(frozen=True)
class DaySettings:
    times: Path | None = setting(None, "A CSV of file and time; by default, the photos' EXIF")
    location: tuple[float, float] | None = setting(
        None, "Degrees north and east; by default, the photos' GPS position", -180, 180
    )
    zone: str | None = setting(None, "For times that state none: +02:00, Europe/Rome or UTC")
    mask: Path | None = setting(None, "An image that is black on the sky; by default it is found")
    strokes: Path | None = advanced(
        None, "A folder of images named as the photos: red on sun, blue on shadow, green to ignore"
    )
    depth: Path | None = advanced(None, "An image of planar depth, to cast new shadows from")
    fov: float | None = advanced(None, "Degrees across the picture, for the depth", 1, 170)
    most_photos: int = advanced(16, "Of more photos, use this many, spread over the day", 4, 64)
    colour_space: ColourSpace = advanced("auto", "How the photos are encoded")


@dataclass(frozen=True)
class SunSkySettings:
    align: bool = advanced(True, "Undo the camera's drift between photos")
    remove_clock: bool = advanced(True, "Paint over a burnt-in clock or caption")
    rounds: int = advanced(10, "Most rounds of refining the lights and the basis in turn", 0, 1000)


@dataclass(frozen=True)
class ViewSettings:
    at: str | None = setting(
        None, "The time to show, as 2025-06-21T17:30+02:00 or 17:30; by default, mid-series"
    )
    sun: tuple[float, float] | None = advanced(
        None,
        "In place of a time: the sun's bearing from north and its height, in degrees",
        -360,
        360,
    )
    sun_colour: tuple[float, float, float] | None = advanced(
        None, "Linear RGB, where the highest photo's sun is 1", 0, 1000
    )
    sky_colour: tuple[float, float, float] | None = advanced(
        None, "Linear RGB on the same scale; a clear sky is about 0.07,0.12,0.2", 0, 1000
    )
    shadows: Shadows = advanced(
        "auto", "Carry the photos' cast shadows over, cast new ones from the depth, or have none"
    )
    time_lapse: int | None = setting(None, "Also write a time-lapse of this many frames", 2, 2000)
    shadowless: bool = advanced(False, "Also write each photo with its cast shadows removed")


@dataclass(frozen=True)
class TrialSettings:
    num_photos: int = setting(4, "How many of a day's pictures are given, evenly spread", 4, 64)
    margin: int = setting(0, "Leave this many out at each end of the day first", 0)
    webcam: bool = setting(False, "Give them as a webcam would, with all its faults")
    known_depth: bool = setting(False, "Give the true depth and camera too")
    shadows: Shadows = setting("auto", "The cast shadows of the relit pictures")
    seed: int = setting(0, "Seed for the webcam's faults", 0)


OUTDOOR = Family(
    name="outdoor",
    label="Outdoor relighting",
    best="sun-sky",
    input_help="A folder of four or more photos from a fixed camera, through one sunny day",
    input_settings=DaySettings,
    reader="outdoor.reading:read_day",
    output_settings=ViewSettings,
    finisher="outdoor.finishing:finish",
    exporter="outdoor.finishing:export",
    trial_settings=TrialSettings,
    trials="scoring.outdoor:trials",
    scorer="scoring.outdoor:score",
)

METHODS = (
    Method(
        name="sun-sky",
        family=OUTDOOR,
        summary="Splits an outdoor view into sun and sky basis images, and shows it at any hour",
        citation="Outdoor scene relighting from sparse images (基于稀疏图像的室外场景重光照), "
        "section 5.3 of a book chapter on relighting",
        solver="outdoor.solver:solve",
        outputs=("relit", "sky_basis", "bounce_basis", "classes", "sky_mask"),
        settings=SunSkySettings,
    ),
)
