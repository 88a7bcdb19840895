"""Maps in the form that game engines and material editors expect."""

from pathlib import Path

import numpy as np

from ....core.arrays import Array
from ....core.colour import linear_to_srgb, quantise
from ....core.exr import layer_channels, write_exr
from ....core.images import write_image
from ....core.sample import Sample
from ..family import Green
from ..resampling import scattered_pixels


def write_texture_maps(result: Sample, folder: Path, suffix: str, green: Green) -> None:
    """Normals packed into 0..1, height scaled into 0..1, albedo and the mask."""

    def write(stem: str, values: Array, is_colour: bool = False) -> None:
        path = folder / f"{stem}.{suffix}"
        if suffix == "exr":
            write_exr(path, layer_channels(values.astype(np.float32)))
        elif is_colour:
            write_image(path, quantise(base_colour(values, mask), 16), "srgb")
        else:
            write_image(path, quantise(values, 16))

    mask, layers = result.mask, result.layers
    halves = np.array([0.5, 0.5 if green == "opengl" else -0.5, 0.5], np.float32)
    packed = layers["normal"] * halves + 0.5
    packed[~mask] = (0.5, 0.5, 1)
    write(f"normal_{green}", packed)
    write("height", layers["height"] / (result.record["height_range"] or 1))
    if "albedo" in layers:
        write("albedo", layers["albedo"], is_colour=True)
    if "mask" in layers:
        write("mask", layers["mask"])


def base_colour(albedo: Array, mask: Array) -> Array:
    """Albedo as sRGB in 0..1, darkened only if bright lights have put much of it above 1."""
    white = float(np.percentile(albedo[scattered_pixels(mask, 100_000)], 99))
    return linear_to_srgb(albedo / max(white, 1))
