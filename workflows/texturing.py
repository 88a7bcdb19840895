"""Writing a result as textures, so that Blender has only to pack the files."""

from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.exr import layer_channels, write_exr
from ..core.layers import LAYERS
from ..core.maps import Maps
from ..core.progress import track
from ..core.sample import Sample

_FLAT_NORMAL = np.array([0.5, 0.5, 1], np.float32)


def write_maps(result: Sample, folder: Path) -> Maps:
    """Write every layer into ``folder``, for the functions of ``core.blender.textures``."""
    height, width = result.shape
    maps, mask = Maps(folder, {}, width, height), result.mask
    for name in track(result.layers, "Making textures"):
        for stem, image in result.pictures(name).items():
            write_exr(maps.path(stem), layer_channels(_texels(name, image, mask)))
            maps.layers[stem] = name
    return maps


def _texels(name: str, layer: Array, mask: Array) -> Array:
    values = np.asarray(layer, np.float32)
    if LAYERS[name].kind == "direction":
        return np.where(mask[..., None], values * 0.5 + 0.5, _FLAT_NORMAL)
    if name == "height" and not mask.all():
        from scipy.ndimage import distance_transform_edt

        # A step down to the background would fringe the displaced outline with spikes.
        rows, columns = distance_transform_edt(~mask, return_distances=False, return_indices=True)
        return values[rows, columns]
    return values
