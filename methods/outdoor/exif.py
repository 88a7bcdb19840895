"""When and where a photo was taken, as its camera noted."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

import numpy as np

from ...core.errors import UnshadeError
from ...core.images import read_tags
from .times import parse_time, parse_zone

_ZONE_STEP, _CLOCK_ERROR = timedelta(minutes=15), timedelta(minutes=3)


def photo_time(path: Path, zone: tzinfo | None) -> datetime:
    """The zone is the photo's own, else ``zone``, else how far its clock is from its GPS time."""
    tags = read_tags(path)
    # The plain DateTime is when the file was last edited.
    text = tags.get("Exif:DateTimeOriginal") or tags.get("Exif:DateTimeDigitized")
    if not text:
        raise UnshadeError(f"{path} does not say when it was taken: give a CSV with --times")
    try:
        for name in ("Exif:OffsetTimeOriginal", "Exif:OffsetTime"):
            if offset := tags.get(name, "").strip(" :"):
                return parse_time(text, parse_zone(offset))
        if zone is None and "GPS:DateStamp" in tags and "GPS:TimeStamp" in tags:
            fixed = parse_time(f"{tags['GPS:DateStamp']} 00:00", UTC)
            fixed += timedelta(hours=_sexagesimal(tags["GPS:TimeStamp"]))
            ahead = parse_time(text, UTC) - fixed
            rounded = round(ahead / _ZONE_STEP) * _ZONE_STEP
            if abs(ahead - rounded) < _CLOCK_ERROR and abs(rounded) <= timedelta(hours=14):
                zone = timezone(rounded)
        if zone is None:
            raise UnshadeError(f"its time, {text}, has no zone: pass --zone, such as +02:00")
        return parse_time(text, zone)
    except UnshadeError as error:
        raise UnshadeError(f"{path}: {error}") from None


def photo_location(path: Path) -> tuple[float, float] | None:
    tags, found = read_tags(path), []
    for name, signs in (("GPS:Latitude", {"N": 1, "S": -1}), ("GPS:Longitude", {"E": 1, "W": -1})):
        sign = signs.get(tags.get(f"{name}Ref", "").upper()[:1])
        if name not in tags or not sign:
            return None
        found.append(sign * _sexagesimal(tags[name]))
    # Cameras with no fix write zeros.
    return (found[0], found[1]) if any(found) and np.isfinite(found).all() else None


def _sexagesimal(parts: tuple[float, ...] | float) -> float:
    return float(sum(part / 60**place for place, part in enumerate(np.atleast_1d(parts))))
