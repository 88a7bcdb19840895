"""Height, a mesh and texture maps from any normal map."""

from os import PathLike
from pathlib import Path
from typing import Any

from ..core.files import refuse_existing, staged_folder
from ..core.images import read_mask
from ..core.sample import Sample
from ..core.settings import fill_each
from ..methods.stereo.capture.series import with_mask
from ..methods.stereo.family import NormalMapSettings, SurfaceSettings
from ..methods.stereo.surface.finishing import export, finish
from ..methods.stereo.surface.normal_maps import read_normal_map
from ..methods.stereo.view import with_view
from .running import RESULT, collected_warnings, read_result, recorded, write_result


def height(
    source: str | PathLike[str] | Sample,
    out: str | PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    **settings: Any,
) -> Sample:
    """Integrate a normal map, and write the result as ``run`` does if ``out`` is given.

    ``source`` is an image, a folder that holds one, the folder of an earlier result, or a sample.
    """
    all_settings = fill_each([NormalMapSettings, SurfaceSettings], settings)
    reading, surface = all_settings
    if out is not None:
        refuse_existing([Path(out, RESULT)], overwrite)
    with collected_warnings() as cautions:
        if not isinstance(source, Sample) and Path(source, RESULT).is_file():
            source = read_result(Path(source), ("normal", "albedo", "mask"))
        if isinstance(source, Sample):
            sample = with_view(source, reading)
            if reading.mask:
                sample = with_mask(sample, read_mask(reading.mask, sample.shape))
        else:
            sample = read_normal_map(Path(source), reading)
        result = finish(sample, surface)
    result = recorded(result, surface.integrator, all_settings, cautions)
    if out is not None:
        with staged_folder(Path(out), overwrite) as folder:
            write_result(result, folder)
            export(result, surface, folder)
    return result
