"""Data sets as other people lay them out."""

from os import PathLike
from pathlib import Path

from ..dataset import MANIFEST, Dataset, RenderedDataset
from ..errors import UnshadeError
from . import diligent


def open_dataset(path: str | PathLike[str], split: str | None = None) -> Dataset:
    """Open one of our data sets or a known public layout, as a sequence of samples.

    ``split`` is ``train``, ``validation`` or ``test``; only our own sets have splits.
    """
    root = Path(path)
    if not root.is_dir():
        raise UnshadeError(f"there is no folder {root}")
    if (root / MANIFEST).exists():
        return RenderedDataset(root, split)
    names = diligent.find_objects(root)
    if not names:
        raise UnshadeError(f"{root} is no data set: it has no {MANIFEST} and no DiLiGenT objects")
    if split is not None:
        raise UnshadeError(f"{root} has no splits")
    return diligent.DiligentDataset(root, "stereo", names)
