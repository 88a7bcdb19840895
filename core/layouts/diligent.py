"""The layout of DiLiGenT (Shi et al. 2016), whose axes are ours and whose photos are linear."""

from pathlib import Path

import numpy as np

from ..arrays import Array, unit
from ..colour import ColourSpace
from ..dataset import Dataset
from ..errors import UnshadeError
from ..files import natural_order, read_text
from ..images import read_mask, read_photos
from ..light_files import DILIGENT_DIRECTIONS, DILIGENT_INTENSITIES, read_lights
from ..sample import Sample
from ..stack import Stack

NAMES = "filenames.txt"
DIRECTIONS = DILIGENT_DIRECTIONS
INTENSITIES = DILIGENT_INTENSITIES
MASK = "mask.png"
TRUE_NORMALS = "Normal_gt.mat"


class DiligentDataset(Dataset):
    def read(self, name: str) -> Sample:
        folder = self.root / name
        sample = read_object(folder)
        if not (folder / TRUE_NORMALS).exists():
            return sample
        return sample.with_layers(normal=_read_normals(folder / TRUE_NORMALS, sample.mask))


def is_object(folder: Path) -> bool:
    return (folder / NAMES).is_file() and (folder / DIRECTIONS).is_file()


def find_objects(root: Path) -> list[str]:
    """Object folders relative to ``root``, which may be one itself or hold ``pmsData``."""
    folders = [root] if is_object(root) else [*root.glob("*"), *root.glob("pmsData/*")]
    found = sorted(filter(is_object, folders), key=natural_order)
    return [folder.relative_to(root).as_posix() for folder in found]


def read_object(folder: Path, colour_space: ColourSpace = "auto") -> Sample:
    """One object's photos, lights and mask."""
    names = [line.strip() for line in read_text(folder / NAMES).splitlines() if line.strip()]
    lights = read_lights(folder)
    if len(names) != len(lights):
        raise UnshadeError(f"{folder} lists {len(names)} photos but {len(lights)} lights")
    photos = read_photos([folder / name for name in names])
    response = "linear" if colour_space == "auto" else colour_space
    sample = Sample({"images": Stack(photos.codes, response)}, lights=lights)
    mask = read_mask(folder / MASK, sample.shape) if (folder / MASK).exists() else photos.alpha
    return sample if mask is None else sample.with_layers(mask=mask[..., None].astype(np.float32))


def _read_normals(path: Path, mask: Array) -> Array:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        normals = loadmat(path)["Normal_gt"]
    except (KeyError, MatReadError, OSError, ValueError):
        raise UnshadeError(f"{path} holds no readable variable Normal_gt") from None
    if normals.shape != (*mask.shape, 3):
        raise UnshadeError(f"the normals in {path} are not the size of the photos")
    return (unit(normals) * mask[..., None]).astype(np.float32)
