"""Measuring a rig's lights once, for many captures."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.errors import UnshadeError
from ..core.files import refuse_existing
from ..core.light_files import check_saved_suffix, write_lights
from ..core.lights import Lights
from ..core.photo_folders import find_light_file
from ..core.settings import fill
from ..methods.stereo.capture.reading import light_sources, read_calibrated
from ..methods.stereo.family import CaptureSettings
from ..methods.stereo.observations import check_spread


def calibrate(
    source: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    **settings: Any,
) -> Lights:
    """The lights that ``run`` would use for a folder of photos, saved to ``out`` if given.

    ``settings`` are ``run``'s input flags. When neither they nor a light file in the folder give
    directions, the folder is taken as a mirror ball's series.
    """
    folder, chosen = Path(source), fill(CaptureSettings, settings)
    if out is not None:
        check_saved_suffix(Path(out))
        refuse_existing([Path(out)], overwrite)
    if not light_sources(chosen):
        on_file = find_light_file(folder)
        is_given = on_file and not (out and on_file.resolve() == Path(out).resolve())
        if not is_given and not (chosen.matte_ball and folder.samefile(chosen.matte_ball)):
            chosen = replace(chosen, mirror_ball=chosen.mask or folder)
    if chosen.mirror_ball == folder:
        # Only a matte target's shading can tell how untagged photos are encoded.
        targets = (chosen.matte_ball, chosen.matte_plane, chosen.flat_field)
        folder = next((path for path in targets if path and path.is_dir()), folder)
    sample = read_calibrated(folder, chosen)
    if sample.lights is None:
        raise UnshadeError(f"{folder} gives no lights: name a target with --mirror-ball")
    check_spread(sample.lights.directions)
    if out is not None:
        write_lights(out, sample.lights, sample.record.get("photos"))
    return sample.lights
