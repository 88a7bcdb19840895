"""OpenEXR files, which hold results and data sets without loss."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import OpenEXR

from .arrays import Array
from .errors import UnshadeError
from .files import atomic


def layer_channels(layer: Array, prefix: str = "") -> dict[str, Array]:
    """An (H, W, 3) or (H, W, 1) image as planes named R, G, B or Y."""
    names = "RGB" if layer.shape[-1] == 3 else "Y"
    return {prefix + name: layer[..., index] for index, name in enumerate(names)}


def write_exr(path: Path, channels: Mapping[str, Array]) -> None:
    """Write (H, W) planes as float32, except that float16 ones stay so."""
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    planes = {
        name: np.ascontiguousarray(plane, np.float16 if plane.dtype == np.float16 else np.float32)
        for name, plane in channels.items()
    }
    with atomic(path) as scratch:
        try:
            OpenEXR.File(header, planes).write(str(scratch))
        except RuntimeError as error:
            raise UnshadeError(f"cannot write {path}: {error}") from None


def read_exr(path: Path) -> dict[str, Array]:
    """The (H, W) planes of every part, by channel name."""
    try:
        file = OpenEXR.File(str(path), separate_channels=True)
    except RuntimeError as error:
        raise UnshadeError(f"{path} is not a readable OpenEXR file: {error}") from None
    return {name: plane.pixels for part in file.parts for name, plane in part.channels.items()}
