"""Telling a folder's photos from its mask, its ambient frame, its light file and stray files."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from .errors import UnshadeError, warn
from .files import natural_order
from .images import IMAGE_SUFFIXES, image_size
from .raw import RAW_SUFFIXES

_MASK = re.compile(r"mask|masks|silhouette|[a-z]*(?<!da)mask|mask[a-z]*(?<!ed)")
_AMBIENT = re.compile(r"ambient|dark|darkframe|unlit|nolight|lightsoff")
_DERIVED = re.compile(
    r"normals?(map)?|albedo|height|depth|residual|confidence|relit|preview|thumb(nail)?s?"
    r"|flatfield|screenshot|setup"
)
_LIGHT_FILE = re.compile(r".*\.lp|(.*[^a-z])?lights?([^a-z].*)?\.json|lights?(.dir.*)?\.(txt|csv)")
_SMALLEST_SERIES = 3


@dataclass(frozen=True)
class Folder:
    """The files directly inside a folder, in natural order, by what their names say they are."""

    path: Path
    images: list[Path]
    """Every image, in its deepest format."""
    series: list[Path]
    """The photos."""
    others: list[Path]
    """Images that could be photos, but are not named or sized like the rest."""
    masks: list[Path]
    ambients: list[Path]

    def photos(self, count: int | None = None) -> list[Path]:
        """The series, joined by the other images if that makes ``count`` photos."""
        if self.others and len(self.series) + len(self.others) == count:
            return sorted([*self.series, *self.others], key=natural_order)
        if not self.series:
            raise UnshadeError(f"{self.path} holds no photos")
        if self.others:
            warn(f"these are not like the other photos, and are left out: {listed(self.others)}")
        return self.series

    def mask(self) -> Path | None:
        plain = [path for path in self.masks if path.stem.lower() == "mask"]
        return _lone(plain or self.masks, "--mask")

    def ambient(self) -> Path | None:
        return _lone(self.ambients, "--ambient")


def scan(folder: Path, spoken_for: Collection[Path | None] = ()) -> Folder:
    """Sort out a folder, leaving aside the files that already have a purpose."""
    taken = {path.resolve() for path in spoken_for if path}
    images = _deepest_formats(
        [
            path
            for path in _visible_files(folder)
            if path.suffix.lower() in (*IMAGE_SUFFIXES, *RAW_SUFFIXES)
            and path.resolve() not in taken
        ]
    )
    groups: dict[str, list[Path]] = defaultdict(list)
    for path in images:
        groups[re.sub(r"-?[0-9]+(\.[0-9]+)?", "#", path.stem.casefold())].append(path)

    def rank(group: list[Path]) -> tuple[bool, int]:
        words = _words(group[0])
        has_role = any(role.fullmatch(w) for role in (_MASK, _AMBIENT, _DERIVED) for w in words)
        return len(group) >= _SMALLEST_SERIES and not has_role, len(group)

    main = max(groups.values(), key=rank, default=[])
    is_series = len(main) >= _SMALLEST_SERIES
    # Words in the photos' own names, as in dark_wood_01, say nothing about a file's purpose.
    shared = [_words(path) for path in (main if is_series else images)]
    usual = set.intersection(*shared) if len(shared) > 1 else set()

    def named(role: re.Pattern[str]) -> list[Path]:
        return [path for path in images if any(map(role.fullmatch, _words(path) - usual))]

    masks, ambients = named(_MASK), named(_AMBIENT)
    not_photos = {*masks, *ambients, *named(_DERIVED)}
    candidates = [path for path in images if path not in not_photos]
    series = set(candidates)
    if is_series and 2 * len(main) >= len(candidates):
        series = {
            path
            for group in groups.values()
            if group is main
            or (len(group) >= _SMALLEST_SERIES and image_size(group[0]) == image_size(main[0]))
            for path in group
        }
    return Folder(
        folder,
        images,
        [path for path in candidates if path in series],
        [path for path in candidates if path not in series],
        masks,
        ambients,
    )


def find_light_file(folder: Path) -> Path | None:
    found = [path for path in _visible_files(folder) if _LIGHT_FILE.fullmatch(path.name.lower())]
    return _lone(found, "--lights")


def listed(paths: Sequence[Path | str], most: int = 5) -> str:
    names = ", ".join(Path(path).name for path in paths[:most])
    return names + (f" and {len(paths) - most} more" if len(paths) > most else "")


def _visible_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UnshadeError(f"there is no folder {folder}")
    files = (path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")
    return sorted(files, key=natural_order)


def _deepest_formats(paths: list[Path]) -> list[Path]:
    """One file for each name, as cameras save RAW and JPEG side by side."""
    raw, developed = list(RAW_SUFFIXES), [".exr", ".hdr", ".tif", ".tiff", ".png", ".tga", ".bmp"]
    order = [*developed, *raw] if find_spec("rawpy") else [*developed, ".jpg", ".jpeg"]
    rank = {suffix: index for index, suffix in enumerate(order)}
    best: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: rank.get(path.suffix.lower(), len(order))):
        best.setdefault(path.stem, path)
    return [path for path in paths if best[path.stem] == path]


def _words(path: Path) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", path.stem)}


def _lone(paths: list[Path], flag: str) -> Path | None:
    if len(paths) > 1:
        raise UnshadeError(f"{paths[0].parent} holds {listed(paths)}: choose one with {flag}")
    return paths[0] if paths else None
