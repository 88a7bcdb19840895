"""Light files: our own JSON, RTI's ``.lp``, DiLiGenT's pair of tables, and plain tables."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path, PureWindowsPath

import numpy as np

from .arrays import Array
from .errors import UnshadeError, warn
from .files import read_json, write_json, write_text
from .lights import Lights
from .tables import Row, Table, is_number, read_table

FORMAT = "unshade-lights"
SAVED_SUFFIXES = (".json", ".lp", ".csv", ".txt")
DILIGENT_DIRECTIONS = "light_directions.txt"
DILIGENT_INTENSITIES = "light_intensities.txt"

# The headings that a table may have, once reduced to their letters.
_HEADINGS = {
    "directions": [f"(l|n|d|dir|direction|light|lightdir|lightdirection)?{a}" for a in "xyz"],
    "angles": ["az|azimuth", "el|elev|elevation|altitude"],
    "intensities": [f"(intensity)?({c[0]}|{c})" for c in ("red", "green", "blue")],
    "intensity": ["intensity|power|brightness"],
    "positions_m": [f"(p|pos|position){a}m?" for a in "xyz"],
    "axes": [f"axis{a}" for a in "xyz"],
    "falloff": ["falloff|mu|anisotropy"],
}
_SAVED_HEADINGS = {
    "directions": ["x", "y", "z"],
    "intensities": ["red", "green", "blue"],
    "positions_m": ["position_x", "position_y", "position_z"],
    "axes": ["axis_x", "axis_y", "axis_z"],
    "falloff": ["falloff"],
}


@dataclass(frozen=True, eq=False)
class LightFile:
    lights: Lights
    names: tuple[str, ...] | None = None
    """The photo that each light belongs to, when the file says."""


def read_lights(path: str | PathLike[str]) -> Lights:
    """The lights in a saved file, an ``.lp`` file, a table, or a DiLiGenT object's folder."""
    return read_light_file(Path(path)).lights


def read_light_file(path: Path, photo_folder: Path | None = None) -> LightFile:
    """Lights and their photos' names. The photos lie beside the file, or in ``photo_folder``."""
    if path.is_dir():
        path = path / DILIGENT_DIRECTIONS
    if not path.is_file():
        raise UnshadeError(f"there is no light file {path}")
    if path.suffix.lower() == ".json":
        return _read_saved(path)
    table = read_table(path)
    found = _from_table(table)
    levels = path.with_name(DILIGENT_INTENSITIES)
    if path.name == DILIGENT_DIRECTIONS and levels.is_file():
        intensities = read_intensities(levels, len(found.lights))
        found = replace(found, lights=replace(found.lights, intensities=intensities))
    return _agreeing_with_count(found, table, photo_folder or path.parent)


def read_intensities(path: Path, count: int) -> Array:
    """(N, 3) intensities from a table of grey or RGB values, either way round."""
    table = read_table(path)
    headed = _headed_columns(table)
    columns = headed.get("intensities") or headed.get("intensity") or _value_columns(table)
    values = table.numbers(columns)
    values = values.T if len(values) != count and len(values) in (1, 3) else values
    if values.shape not in ((count, 1), (count, 3)):
        rows, width = values.shape
        raise UnshadeError(f"{path} needs {count} rows of 1 or 3 numbers, not {rows} of {width}")
    if not (values > 0).all():
        raise UnshadeError(f"{path} holds an intensity that is not above zero")
    return np.broadcast_to(values, (count, 3)).astype(np.float32)


def write_lights(
    path: str | PathLike[str], lights: Lights, names: Sequence[str] | None = None
) -> None:
    """Save lights so that they reload exactly. ``.lp`` and ``.txt`` hold only the directions."""
    path = Path(path)
    suffix = check_saved_suffix(path)
    if suffix == ".json":
        write_json(path, {"format": FORMAT, "photos": names, "lights": lights})
        return
    names = names or [f"{index:03d}.png" for index in range(len(lights))]
    if suffix == ".csv":
        fields = {k: v for k, v in vars(lights).items() if v is not None}
        values = np.column_stack(list(fields.values()))
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["file", *(heading for k in fields for heading in _SAVED_HEADINGS[k])])
        writer.writerows([name, *map(str, row)] for name, row in zip(names, values, strict=True))
        write_text(path, text.getvalue())
        return
    if lights.positions_m is not None or np.ptp(lights.intensities) > 0:
        warn(f"{path.name} holds only the directions: save as .json or .csv to keep the rest")
    lines = [" ".join(map(str, direction)) for direction in lights.directions]
    if suffix == ".lp":
        lines = [str(len(lines)), *(f"{n} {line}" for n, line in zip(names, lines, strict=True))]
    write_text(path, "\n".join(lines) + "\n")


def check_saved_suffix(path: Path) -> str:
    if path.suffix.lower() not in SAVED_SUFFIXES:
        raise UnshadeError(f"lights are saved as {', '.join(SAVED_SUFFIXES)}, not as {path.name}")
    return path.suffix.lower()


def _read_saved(path: Path) -> LightFile:
    """Our light files, results and sample records all hold a ``lights`` entry."""
    saved = read_json(path)
    try:
        fields = {k: np.array(v, np.float64) for k, v in saved["lights"].items() if v is not None}
        names = saved.get("photos") and tuple(map(str, saved["photos"]))
        lights = _checked(fields, path)
        if names and len(names) != len(lights):
            raise UnshadeError(f"{path} names {len(names)} photos but has {len(lights)} lights")
    except (AttributeError, KeyError, TypeError, ValueError):
        raise UnshadeError(f"{path} holds no lights in the form that Unshade saves") from None
    return LightFile(lights, names or None)


def _from_table(table: Table) -> LightFile:
    columns = _headed_columns(table)
    if not columns.keys() & {"directions", "angles", "positions_m"}:
        if _lights_are_columns(table):
            table = table.transposed()
            table = replace(table, rows=[row for row in table.rows if row.number_count])
        columns = _unheaded_columns(table)
    fields = {name: table.numbers(indices) for name, indices in columns.items()}
    if "intensity" in fields:
        fields.setdefault("intensities", fields.pop("intensity").repeat(3, axis=1))
    if "falloff" in fields:
        fields["falloff"] = fields["falloff"][:, 0]
    if "angles" in fields:
        fields.setdefault("directions", directions_from_angles(*fields.pop("angles").T))
    return LightFile(_checked(fields, table.path, table.rows), _names(table))


def directions_from_angles(azimuth_deg: Array, elevation_deg: Array) -> Array:
    """Azimuth turns anticlockwise from the picture's right; elevation 90 is at the camera."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    across = np.cos(elevation)
    return np.stack([across * np.cos(azimuth), across * np.sin(azimuth), np.sin(elevation)], -1)


def _headed_columns(table: Table) -> dict[str, list[int]]:
    """The columns of each field that the header names in full."""
    width = len(table.rows[0].cells)
    for row in reversed(table.preamble):
        if len(row.cells) != width:
            continue
        words = [re.sub(r"[(\[].*|[^a-z]", "", cell.lower()) for cell in row.cells]
        found = {
            name: [i for p in patterns for i, word in enumerate(words) if re.fullmatch(p, word)]
            for name, patterns in _HEADINGS.items()
        }
        if complete := {k: v for k, v in found.items() if len(v) == len(_HEADINGS[k])}:
            return complete
    return {}


def _value_columns(table: Table) -> list[int]:
    """The numeric columns, less a first one that only counts the rows."""
    columns = table.numeric_columns()
    if len(columns) in (2, 4, 5, 7) and len(table.rows) > 1:
        cells = [row.cells[columns[0]] for row in table.rows]
        if all(map(str.isdecimal, cells)) and (np.diff(np.array(cells, float)) == 1).all():
            return columns[1:]
    return columns


def _lights_are_columns(table: Table) -> bool:
    columns = _value_columns(table)
    if len(table.rows) not in (3, 4, 6) or len(columns) < 3 or _names(table):
        return False
    if len(columns) not in (3, 4, 6):
        return True
    values = table.numbers(columns)
    # It fits both ways round. Directions have about unit length, and face the camera.
    as_rows, as_columns = (
        np.abs(np.linalg.norm(vectors, axis=1) - 1).max() + (vectors[:, 2] < 0).any()
        for vectors in (values[:, :3], values[:3].T)
    )
    if min(as_rows, as_columns) > 0.1 and len(table.rows) == 3 and len(columns) > 3:
        raise UnshadeError(f"{table.path} can be read either way round: add a header, x y z")
    return bool(as_columns < min(as_rows - 0.01, 0.1))


def _unheaded_columns(table: Table) -> dict[str, list[int]]:
    columns, first = _value_columns(table), table.rows[0]
    if len(columns) not in (3, 4, 6):
        raise table.fault(
            first, f"expected x y z, then 1 or 3 intensities or none, not {len(columns)} numbers"
        )
    if len(columns) == 6 and all(r.cells[c].isdecimal() for r in table.rows for c in columns[1::2]):
        raise table.fault(first, "commas both split and mark decimals: split with semicolons")
    extra = {4: {"intensity": columns[3:]}, 6: {"intensities": columns[3:]}}
    return {"directions": columns[:3], **extra.get(len(columns), {})}


def _names(table: Table) -> tuple[str, ...] | None:
    """The first column of distinct text, without the folders of the machine that wrote it."""
    for cells in zip(*(row.cells for row in table.rows), strict=True):
        labels_axes = [cell[-1:].lower() for cell in cells[:3]] == ["x", "y", "z"]
        if all(cells) and not any(map(is_number, cells)) and not labels_axes:
            names = tuple(PureWindowsPath(cell).name for cell in cells)
            if len(set(names)) == len(names):
                return names
    return None


def _checked(fields: dict[str, Array], path: Path, rows: Sequence[Row] = ()) -> Lights:
    if "directions" not in fields:
        # Until the object's distance is known, the axes are the only hint.
        ahead = np.broadcast_to([0.0, 0, -1], fields["positions_m"].shape)
        fields["directions"] = -fields.get("axes", ahead)
    count = len(fields["directions"])
    fields.setdefault("intensities", np.ones((count, 3)))

    def require(sound: Array, message: str) -> None:
        if not sound.all():
            index = int(sound.argmin())
            place = f"line {rows[index].line}" if rows else f"light {index + 1}"
            raise UnshadeError(f"{path}, {place}: {message}")

    for name, values in fields.items():
        if values.shape != ((count,) if name == "falloff" else (count, 3)):
            raise ValueError(name)
        require((np.abs(values) < 1e30).reshape(count, -1).all(1), "a value is out of range")
    require((fields["intensities"] > 1e-30).all(1), "an intensity must be above zero")
    for name in fields.keys() & {"directions", "axes"}:
        length = np.linalg.norm(fields[name], axis=1, keepdims=True)
        require(length[:, 0] > 0, "a direction cannot be zero")
        # Leaving unit vectors alone is what makes saved lights reload exactly.
        fields[name] = fields[name] / np.where(np.abs(length - 1) < 1e-6, 1, length)
    if ("axes" in fields) != ("falloff" in fields):
        raise UnshadeError(f"{path} must give the LEDs' axes and their falloff, or neither")
    return Lights(**{name: values.astype(np.float32) for name, values in fields.items()})


def _agreeing_with_count(found: LightFile, table: Table, photo_folder: Path) -> LightFile:
    """Hold a file to the count above its rows, once rows for deleted photos are dropped."""
    filled = [[cell for cell in row.cells if cell] for row in table.preamble]
    counts = [cells[0] for cells in filled if len(cells) == 1 and cells[0].isdecimal()]
    if not counts or (count := float(counts[-1])) == len(found.lights):
        return found
    present = {path.stem.casefold() for path in photo_folder.iterdir()}
    names = np.array(found.names or (), str)
    kept = np.array([Path(name).stem.casefold() in present for name in names], bool)
    if not kept.any() or kept.sum() != count:
        raise UnshadeError(f"{table.path} announces {count:g} lights but lists {len(found.lights)}")
    warn(f"{table.path.name} lists missing photos, which are left out: {', '.join(names[~kept])}")
    return LightFile(found.lights.take(kept), tuple(names[kept].tolist()))
