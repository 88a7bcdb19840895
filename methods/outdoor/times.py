"""Times as people and cameras write them. One with no zone is never guessed."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path, PureWindowsPath

from dateutil import parser, tz

from ...core.errors import UnshadeError, warn
from ...core.photo_folders import listed
from ...core.tables import read_text_rows

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?[0-9]):?([0-5][0-9])?", re.IGNORECASE)
_CLOCK = re.compile(r"[0-9]:[0-9]{2}|[0-9] ?[AaPp]\.?[Mm]|^[0-9]{8}[T_ -]?[0-9]{4}")
_DATE = re.compile(r"[0-9]+([-/.:])[0-9]+\1[0-9]+|(?=.*[0-9]).*[A-Za-z]{3}.*\b[0-9]{2,4}|[0-9]{8}")
_UNIX_SECONDS = re.compile(r"[12][0-9]{9}(\.[0-9]+)?")
_EXAMPLE = "2025-06-21T14:30+02:00"


def parse_zone(text: str) -> tzinfo:
    """An offset such as +02:00 or UTC-5, or a name such as Europe/Rome."""
    text = text.strip().replace("\u2212", "-")
    if match := _OFFSET.fullmatch(text):
        sign, hours, minutes = match.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if text.upper() in ("Z", "UTC", "GMT"):
        return UTC
    # Abbreviations are left out: CST and IST each stand for three zones.
    if re.fullmatch(r"[A-Za-z]+(/[\w+-]+)+", text) and (zone := tz.gettz(text)):
        return zone
    raise UnshadeError(f"{text!r} is no time zone: write it as +02:00, Europe/Rome or UTC")


def parse_time(text: str, zone: tzinfo | None = None, day: datetime | None = None) -> datetime:
    """``zone`` serves a time that states none, and ``day`` one that has no date."""
    text = " ".join(text.replace("\u2212", "-").split())
    if _UNIX_SECONDS.fullmatch(text):
        return datetime.fromtimestamp(float(text), UTC)
    plain = re.sub(r"^([0-9]{4}):([0-9]{2}):([0-9]{2}) ", r"\1-\2-\3 ", text)
    # dateutil would read UTC+2 the POSIX way, as two hours behind.
    plain = re.sub(r"(?i)\(?(UTC|GMT) ?([+-][0-9:]+)\)?", r"\2", plain)
    if named := re.search(r"[ \[]([A-Za-z]+/[\w/+-]+)\]?$", plain):
        plain, zone = plain[: named.start()], parse_zone(named[1])
    try:
        if not _CLOCK.search(plain):
            raise ValueError
        readings = {
            (day_first, default.year): parser.parse(
                plain, default=default, dayfirst=day_first, tzinfos=lambda _, seconds: seconds
            )
            for day_first in _date_orders(plain)
            for default in (datetime(1904, 1, 1), datetime(1908, 3, 2))
        }
        time = next(iter(readings.values()))
        time.utcoffset()
    except (ValueError, OverflowError):
        raise UnshadeError(f"{text[:60]!r} is not a date and time such as {_EXAMPLE}") from None
    dates = {reading.date() for reading in readings.values()}
    if day and time.date() == datetime(1904, 1, 1).date():
        time = datetime.combine(day, time.timetz())
    elif min(dates).year in (1904, 1908) or len(dates) > len(_date_orders(plain)):
        raise UnshadeError(f"{text!r} lacks its full date: write it as {_EXAMPLE}")
    elif len(dates) > 1:
        raise UnshadeError(f"{text!r} could be day or month first: write it as {_EXAMPLE}")
    if time.tzinfo is None and zone is None:
        raise UnshadeError(
            f"{text!r} has no offset from UTC: add it, as in {_EXAMPLE}, or pass --zone"
        )
    return time if time.tzinfo else time.replace(tzinfo=zone)


def read_times(path: Path, photos: Sequence[Path], zone: tzinfo | None) -> dict[Path, datetime]:
    """The photos that a table names, with their times. Date, time and zone may be columns."""
    by_name = {name.casefold(): photo for photo in photos for name in (photo.stem, photo.name)}
    rows = read_text_rows(path)

    def photo_in(cell: str) -> Path | None:
        name = PureWindowsPath(cell.casefold())
        is_file_name = name.suffix[1:2].isalpha()
        return by_name.get(name.name) or (by_name.get(name.stem) if is_file_name else None)

    def rank(column: int) -> tuple[int, int]:
        """A column of row numbers can match photos called 1.jpg too, but says less."""
        names = [cell for row in rows for cell in row.cells[column : column + 1] if photo_in(cell)]
        return len(names), sum(map(len, names))

    column = max(range(max((len(row.cells) for row in rows), default=1)), key=rank)
    times: dict[Path, datetime] = {}
    missing = []
    for row in rows:
        name, others = (
            "".join(row.cells[column : column + 1]),
            row.cells[:column] + row.cells[column + 1 :],
        )
        if (photo := photo_in(name)) is None:
            missing += [name] if name and any(map(_CLOCK.search, others)) else []
            continue
        try:
            time = _row_time(others, zone)
            if times.setdefault(photo, time) != time:
                raise UnshadeError(f"{photo.name} already has another time")
        except UnshadeError as error:
            raise UnshadeError(f"{path}, line {row.line}: {error}") from None
    if not times:
        raise UnshadeError(f"{path} names none of the photos: write a line as a.jpg,{_EXAMPLE}")
    if missing:
        warn(f"{path.name} lists missing photos, which are left out: {listed(missing)}")
    return times


def _date_orders(text: str) -> tuple[bool, ...]:
    """Whether the day may come before the month. With dots it does; after a year it does not."""
    if re.search(r"(^| )[0-9]{4}[-/.0-9]", text):
        return (False,)
    return (True,) if re.search(r"[0-9]\.[0-9]+\.[0-9]", text) else (False, True)


def _row_time(cells: Sequence[str], zone: tzinfo | None) -> datetime:
    clocks = [
        cell
        for cell in cells
        if (_CLOCK.search(cell) and not _OFFSET.fullmatch(cell)) or _UNIX_SECONDS.fullmatch(cell)
    ]
    if len(set(clocks)) > 1:
        raise UnshadeError(f"both {clocks[0]!r} and {clocks[1]!r} are times: keep one")
    if not any(cells):
        raise UnshadeError(f"the photo has no time: add one such as {_EXAMPLE}")
    if not clocks:
        raise UnshadeError(f"{' '.join(cells)[:60]!r} is not a date and time such as {_EXAMPLE}")
    others = [cell for cell in cells if cell not in clocks]
    # A plain number such as -3 could be anything, so a zone's own cell has to look like one.
    zones = [
        cell
        for cell in others
        if re.fullmatch(r"[+-][0-9]{2}:?[0-9]{2}|Z|(UTC|GMT).*|[A-Z][a-z]+/[A-Z]\S+", cell)
    ]
    is_clock_alone = re.match(r"[0-9]{1,2}[: AaPp]", clocks[0]) and not re.search(
        "[A-Za-z]{3} [0-9]", clocks[0]
    )
    dates = [cell for cell in others if is_clock_alone and _DATE.fullmatch(cell)]
    return parse_time(" ".join([*dates[:1], clocks[0]]), parse_zone(zones[0]) if zones else zone)
