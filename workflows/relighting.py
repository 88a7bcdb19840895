"""Showing a solved capture under new lights."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..core.colour import linear_to_srgb, quantise
from ..core.errors import UnshadeError
from ..core.exr import layer_channels, write_exr
from ..core.files import refuse_existing, staged_folder
from ..core.images import write_image
from ..core.layers import file_stems
from ..core.light_files import read_lights
from ..core.lights import Lights
from ..core.progress import track
from ..core.sample import Sample
from ..core.settings import fill
from ..methods.stereo.family import RelightSettings
from ..methods.stereo.observations import single_light
from ..methods.stereo.surface.relighting import Relit
from .running import read_result


def relight(
    source: str | PathLike[str] | Sample,
    out: str | PathLike[str] | None = None,
    *,
    lights: str | PathLike[str] | Lights | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Sample:
    """A stereo result, or its folder, under each of some lights, as the layer ``images``.

    Given ``out``, the pictures go there as ``relit_000.exr`` and ``relit_000.png`` onwards.
    The PNG is plain sRGB, neither brightened nor tone-mapped, so it compares with a photo.
    """
    chosen = fill(RelightSettings, settings)
    if (lights is None) == (chosen.light is None):
        raise UnshadeError("give either one direction with --light X,Y,Z, or a file with --lights")
    if chosen.light is not None:
        lights = single_light(chosen.light)
    elif lights is not None and not isinstance(lights, Lights):
        lights = read_lights(lights)
    assert isinstance(lights, Lights)
    lights = replace(lights, intensities=lights.intensities * np.array(chosen.colour, np.float32))
    stems = file_stems("relit", len(lights))
    if out is not None:
        refuse_existing([Path(out, f"{stem}.exr") for stem in stems], overwrite)
    if not isinstance(source, Sample):
        source = read_result(Path(source), ("normal", "albedo", "height", "depth", "mask"))
    pictures = Relit(source, lights, chosen.fill, chosen.shadows)
    if out is not None:
        with staged_folder(Path(out), overwrite) as folder:
            for index in track(range(len(stems)), "Relighting"):
                picture, path = pictures[index], folder / stems[index]
                write_exr(path.with_suffix(".exr"), layer_channels(picture))
                write_image(path.with_suffix(".png"), quantise(linear_to_srgb(picture), 8), "srgb")
    mask = {"mask": source.layers["mask"]} if "mask" in source.layers else {}
    return Sample({"images": pictures, **mask}, source.camera, lights)
