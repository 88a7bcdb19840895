"""A folder of photos as a sample."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.dataset import read_sample
from ...core.errors import UnshadeError
from ...core.files import natural_order
from ...core.images import IMAGE_SUFFIXES, read_mask, read_photos
from ...core.layouts import diligent
from ...core.lights import Lights
from ...core.sample import Sample
from ...core.stack import Stack
from .family import CaptureSettings
from .observations import pick_lights, without_truth


def read_capture(path: Path, settings: CaptureSettings) -> Sample:
    """Read a folder of photos, a DiLiGenT object, or one sample file of our data sets."""
    if path.suffix == ".exr" and path.with_suffix(".json").is_file():
        sample = without_truth(read_sample(path))
    elif diligent.is_object(path):
        sample = diligent.read_object(path, settings.colour_space)
    else:
        sample = _read_folder(path, settings)
    if settings.lights:
        sample = replace(sample, lights=Lights.distant(np.loadtxt(settings.lights)))
    if settings.mask:
        mask = read_mask(settings.mask, sample.shape)
        sample = sample.with_layers(mask=mask[..., None].astype(np.float32))
    return pick_lights(sample, settings.num_lights, np.random.default_rng(settings.seed))


def _read_folder(folder: Path, settings: CaptureSettings) -> Sample:
    if not folder.is_dir():
        raise UnshadeError(f"there is no folder {folder}")
    paths = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES]
    paths = sorted((path for path in paths if "mask" not in path.stem.lower()), key=natural_order)
    if not paths:
        raise UnshadeError(f"{folder} holds no photos")
    photos = read_photos(paths)
    layers = {} if photos.alpha is None else {"mask": photos.alpha[..., None].astype(np.float32)}
    return Sample({"images": Stack(photos.codes, photos.response(settings.colour_space)), **layers})
