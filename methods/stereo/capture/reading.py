"""A capture as a sample: its photos, mask, camera, lights and corrections."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ....core.dataset import read_sample
from ....core.errors import UnshadeError
from ....core.images import read_mask
from ....core.layouts import diligent
from ....core.light_files import directions_from_angles, read_light_file
from ....core.lights import Lights
from ....core.photo_folders import find_light_file, scan
from ....core.sample import Sample
from ....core.stack import Stack
from ..family import CaptureSettings
from ..observations import pick_lights, single_light, without_truth
from ..view import with_view
from .diagnosis import check_pairing
from .flat_field import with_flat_field
from .pairing import pair, require_count
from .response import with_fitting_response
from .series import read_frame, read_series, with_mask, without_ambient
from .targets import with_matte_ball_lights, with_matte_plane_beams, with_mirror_ball_lights


def read_capture(path: Path, settings: CaptureSettings) -> Sample:
    """Read a folder of photos, one photo, a DiLiGenT object, or one sample of our data sets."""
    sample = read_calibrated(path, settings)
    check_pairing(sample)
    return pick_lights(sample, settings.num_lights, np.random.default_rng(settings.seed))


def read_calibrated(path: Path, settings: CaptureSettings) -> Sample:
    """All the photos, with whatever lights and corrections the settings and the folder give."""
    sources = light_sources(settings)
    if len(sources) > 1:
        raise UnshadeError(f"{' and '.join(sources)} each give the light directions: keep one")
    if path.is_dir() and not diligent.is_object(path):
        sample, ambient_path = _read_folder(path, settings)
    else:
        sample, ambient_path = _read_whole(path, settings), settings.ambient
    sample = with_view(sample, settings)
    ambient = read_frame(ambient_path, sample) if ambient_path else None

    if settings.ring is not None:
        sample = replace(sample, lights=_ring(len(sample.layers["images"]), settings))
    elif settings.light is not None:
        if len(sample.layers["images"]) > 1:
            raise UnshadeError("--light is for a single photo: give several lights with --lights")
        sample = replace(sample, lights=single_light(settings.light))
    elif settings.mirror_ball or settings.ball_circle:
        sample = with_mirror_ball_lights(sample, settings)
    if sample.record["colour_space_from"] == "bit depth":
        sample = with_fitting_response(sample, ambient, bool(settings.flat_field))
    sample = without_ambient(sample, ambient)
    if settings.matte_ball:
        sample = with_matte_ball_lights(sample, settings)
    if settings.matte_plane:
        sample = with_matte_plane_beams(sample, settings.matte_plane, settings)
    if settings.flat_field:
        sample = with_flat_field(
            sample, settings.flat_field, settings.colour_space, settings.matte_albedo
        )
    found = {"colour_space": sample.layers["images"].response, "ambient": ambient_path}
    return replace(sample, record={**sample.record, **found})


def light_sources(settings: CaptureSettings) -> list[str]:
    """The flags among these settings that give light directions."""
    given = {
        "--lights": settings.lights,
        "--mirror-ball": settings.mirror_ball or settings.ball_circle,
        "--ring": settings.ring,
        "--light": settings.light,
    }
    return [flag for flag, value in given.items() if value is not None]


def _read_folder(path: Path, settings: CaptureSettings) -> tuple[Sample, Path | None]:
    """The photos with their mask and any lights on file, and the ambient frame's path."""
    targets = (settings.mirror_ball, settings.matte_ball, settings.flat_field)
    folder = scan(path, (settings.mask, settings.ambient, *targets))
    source = settings.lights if light_sources(settings) else find_light_file(path)
    lights = None
    if source:
        paths, lights = pair(folder, read_light_file(source, path), source)
    else:
        paths = folder.photos()
    mask = settings.mask or folder.mask()
    sample = read_series(paths, mask, settings.colour_space)
    record = {**sample.record, "light_file": source, "mask_file": mask}
    ambient = settings.ambient or folder.ambient()
    return replace(sample, lights=lights, record=record), None if ambient in paths else ambient


def _read_whole(path: Path, settings: CaptureSettings) -> Sample:
    """The inputs whose photos need no sorting out."""
    if path.suffix == ".exr" and path.with_suffix(".json").is_file():
        sample = without_truth(read_sample(path))
        sample = sample.with_layers(images=Stack(sample.layers["images"], "linear"))
    elif path.is_dir():
        sample = diligent.read_object(path, settings.colour_space)
    elif path.is_file():
        sample = read_series([path], None, settings.colour_space)
    else:
        raise UnshadeError(f"there is no folder {path}")
    source = "layout" if settings.colour_space == "auto" else "setting"
    sample = replace(sample, record={"colour_space_from": source, **sample.record})
    if settings.lights:
        lights = read_light_file(settings.lights).lights
        require_count(settings.lights, len(lights), len(sample.layers["images"]), "lights")
        sample = replace(sample, lights=lights)
    return with_mask(sample, read_mask(settings.mask, sample.shape) if settings.mask else None)


def _ring(count: int, settings: CaptureSettings) -> Lights:
    turns = np.arange(count) * (-360 if settings.ring_clockwise else 360) / count
    return Lights.distant(
        directions_from_angles(settings.ring_start + turns, np.array(settings.ring))
    )
