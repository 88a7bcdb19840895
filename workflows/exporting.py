"""Writing a data set in a public layout."""

from os import PathLike
from pathlib import Path

from ..core.errors import UnshadeError
from ..core.files import staged_folder
from ..core.layouts import open_dataset
from ..core.layouts.export import WRITERS
from ..core.progress import track
from ..core.settings import suggest


def export(
    dataset: str | PathLike[str],
    layout: str,
    out: str | PathLike[str],
    *,
    split: str | None = None,
    overwrite: bool = False,
) -> int:
    """Write a stereo set as ``diligent``, ``ps-fcn`` or ``cyclesps``; returns the sample count."""
    if layout.lower() not in WRITERS:
        raise UnshadeError(f"there is no layout {layout!r}{suggest(layout, list(WRITERS))}")
    samples = open_dataset(dataset, split)
    if samples.family != "stereo":
        raise UnshadeError(f"these layouts hold stereo sets, and {dataset} is {samples.family}")
    if not samples:
        raise UnshadeError(f"{dataset} has no finished samples to export")
    # An export can take hours, so do not wait for a clash of names to refuse.
    if not overwrite and any(Path(out).glob("*")):
        raise UnshadeError(f"{out} is not empty: choose another place, or pass --overwrite")
    names = track(samples.names, "Exporting")
    with staged_folder(Path(out), overwrite) as folder:
        named = (((samples.root / name).resolve().name, samples.read(name)) for name in names)
        WRITERS[layout.lower()](named, folder)
    return len(samples)
