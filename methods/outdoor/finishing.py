"""What is made from a solved day: the scene at the chosen hour, and a time-lapse."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image

from ...core.errors import UnshadeError, warn
from ...core.images import write_image
from ...core.preview import display_codes
from ...core.progress import track
from ...core.sample import Sample
from ...core.sun import from_compass
from .family import ViewSettings
from .relighter import Relighter

_ANIMATION_PX, _ANIMATION_FRAMES, _FRAME_MS = 640, 240, 80


def finish(result: Sample, settings: ViewSettings) -> Sample:
    if settings.at and settings.sun:
        raise UnshadeError("--at and --sun each place the sun: keep one")
    relighter, time = Relighter(result, settings.shadows), None
    if settings.sun:
        if abs(settings.sun[1]) > 90:
            raise UnshadeError("--sun is BEARING,HEIGHT, and the height is within 90 degrees")
        direction = from_compass(*settings.sun)
    else:
        time = relighter.time(settings.at or _series(relighter, 3)[1])
        direction = relighter.direction_at(time)
    if direction[2] <= 0:
        warn("the sun is below the horizon then, so the picture is a guess at twilight")
    colours = settings.sun_colour, settings.sky_colour
    light = relighter.light(direction, *colours)
    layers = {"relit": relighter.under(direction, *colours), **result.layers}
    if settings.shadowless:
        layers["shadowless"] = relighter.shadowless()
    shown = {
        "time": time and time.isoformat(),
        "sun_direction": direction,
        "sun_colour": light.sun[0],
        "sky_colour": light.sky[0],
        "shadows": relighter.shadows,
    }
    return replace(result, layers=layers, record={**result.record, "relit": shown})


def export(result: Sample, settings: ViewSettings, folder: Path) -> None:
    """The time-lapse from the first photo to the last: every frame, and a small animation."""
    if settings.time_lapse is None:
        return
    relighter, small = Relighter(result, settings.shadows), []
    for index, time in enumerate(track(_series(relighter, settings.time_lapse), "Time-lapse")):
        codes = display_codes(relighter.at(time, settings.sun_colour, settings.sky_colour))
        write_image(folder / "time-lapse" / f"{index:04d}.png", codes, "srgb")
        if index % -(-settings.time_lapse // _ANIMATION_FRAMES) == 0:
            small.append(Image.fromarray(np.ascontiguousarray(codes)))
            small[-1].thumbnail((_ANIMATION_PX, _ANIMATION_PX))
    small[0].save(
        folder / "time-lapse.webp", save_all=True, append_images=small[1:], duration=_FRAME_MS
    )


def _series(relighter: Relighter, count: int) -> list[datetime]:
    """Times from the earliest photo's hour to the latest's, on the earliest's date."""
    first, last = relighter.times[0], relighter.times[-1]
    span = (last - first) % timedelta(days=1)
    return [first + span * index / (count - 1) for index in range(count)]
