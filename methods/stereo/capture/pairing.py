"""Deciding which photo each light of a light file belongs to."""

from pathlib import Path

import numpy as np

from ....core.errors import UnshadeError, warn
from ....core.files import natural_order
from ....core.light_files import LightFile
from ....core.lights import Lights
from ....core.photo_folders import Folder, listed


def pair(folder: Folder, found: LightFile, source: Path) -> tuple[list[Path], Lights]:
    """Photos and their lights: by name, or in natural order if the names are another capture's."""
    lights, names = found.lights, found.names or ()
    by_stem = {path.stem.casefold(): path for path in folder.images}
    matches = [by_stem.get(Path(n).stem.casefold()) or by_stem.get(n.casefold()) for n in names]
    photos = [path for path in matches if path]
    lies_beside = source.resolve().parent == folder.path.resolve()
    # A camera's running numbers may overlap between a calibration and a later capture.
    is_reused = not lies_beside and len(photos) < len(names) == len(folder.series)
    if 2 * len(photos) > len(names) and not is_reused:
        if missing := [name for name, path in zip(names, matches, strict=True) if not path]:
            warn(f"{source.name} lists missing photos, which are left out: {listed(missing)}")
        if unlisted := sorted(set(folder.series) - set(photos), key=natural_order):
            warn(f"{source.name} has no light for these photos, left out: {listed(unlisted)}")
        photos.sort(key=natural_order)
        return photos, lights.take(np.array([matches.index(path) for path in photos]))
    if names and all("." in name for name in names):
        order = sorted(range(len(names)), key=lambda index: natural_order(Path(names[index])))
        lights = lights.take(np.array(order))
    photos = folder.photos(len(lights))
    require_count(source, len(lights), len(photos), "lights")
    return photos, lights


def require_count(source: Path, count: int, photo_count: int, things: str) -> None:
    if count != photo_count:
        raise UnshadeError(
            f"{source} has {count} {things}, but there are {photo_count} photos: "
            "each photo needs one, in the same order"
        )
