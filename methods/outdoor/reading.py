"""A folder of photos as a sample: the images, when and where they were taken, and any help."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.camera import Camera
from ...core.colour import linear_to_srgb
from ...core.dataset import read_sample
from ...core.errors import UnshadeError, warn
from ...core.images import read_mask, read_photo, read_photos
from ...core.photo_folders import Folder, listed, scan
from ...core.sample import Sample
from ...core.stack import Stack
from ...core.sun import sun_directions, to_compass
from .course import hour_angles
from .exif import photo_location, photo_time
from .family import LOWEST_SUN_DEG, DaySettings
from .hypotheses import LIT, ODD, SHADED
from .solver import check_size
from .strokes import UNMARKED
from .times import parse_zone, read_times

_STROKE_STATES = np.array([LIT, ODD, SHADED], np.uint8)
"""For red, green and blue."""
_STRONG, _FAINT = 0.75, 0.2
_NO_DEPTH_M = 1e9


def read_day(path: Path, settings: DaySettings) -> Sample:
    """Read a folder of photos, or one sample of an outdoor set with its depth and camera."""
    if path.suffix == ".exr" and path.with_suffix(".json").is_file():
        sample, mask = _read_render(path, settings), settings.mask
    else:
        folder = scan(path, (settings.mask, settings.depth))
        sample, mask = _read_folder(folder, settings), settings.mask or folder.mask()
    if mask:
        sample = sample.with_layers(sky_mask=_sky(read_mask(mask, sample.shape)))
    if settings.strokes:
        sample = sample.with_layers(strokes=_read_strokes(settings.strokes, sample))
    if settings.depth:
        if settings.fov is None:
            raise UnshadeError("a depth needs its camera: give the field of view with --fov")
        depth = _read_like(settings.depth, sample)[..., :1]
        camera = Camera.from_fov(*sample.shape[::-1], settings.fov)
        depth = depth * ((depth > 0) & (depth < _NO_DEPTH_M))
        sample = replace(sample.with_layers(depth=depth), camera=camera)
    return sample


def _read_render(path: Path, settings: DaySettings) -> Sample:
    day = read_sample(path)
    if "times" not in day.record:
        raise UnshadeError(f"{path} is not from an outdoor set")
    times, location = day.record["times"], day.record["location"]
    chosen = _spread(list(map(datetime.fromisoformat, times)), location, settings.most_photos)
    layers = {name: day.layers[name] for name in ("sky_mask", "depth")}
    record = {
        "photos": [str(index) for index in chosen],
        "times": [times[index] for index in chosen],
        "location": location,
    }
    return Sample({"images": day.layers["images"][chosen], **layers}, day.camera, record=record)


def _read_folder(folder: Folder, settings: DaySettings) -> Sample:
    zone = parse_zone(settings.zone) if settings.zone else None
    beside = [path for path in folder.path.glob("*") if path.name.lower() == "times.csv"]
    if table := settings.times or next(iter(beside), None):
        times = read_times(table, folder.images, zone)
        if unlisted := [path for path in folder.series if path not in times]:
            warn(f"{table.name} has no time for these photos, left out: {listed(unlisted)}")
    else:
        times = {path: photo_time(path, zone) for path in folder.photos()}
    location = settings.location or next(filter(None, map(photo_location, times)), None)
    if location is None:
        raise UnshadeError("the photos do not say where they were taken: pass --location LAT,LON")
    if abs(location[0]) > 90:
        raise UnshadeError("a location is LATITUDE,LONGITUDE, and a latitude is within 90")

    paths = list(times)
    heights = to_compass(sun_directions(list(times.values()), location))[1]
    if night := [path for path, up in zip(paths, heights, strict=True) if up < LOWEST_SUN_DEG]:
        advice = "if they show daylight, check the times' zone and the location's signs"
        if len(paths) - len(night) < 4:
            raise UnshadeError(f"the sun is down in {listed(night)}, leaving too few: {advice}")
        warn(f"the sun is down in {listed(night)}, which are left out: {advice}")
    paths = [path for path in paths if path not in night]
    paths = [paths[i] for i in _spread([times[p] for p in paths], location, settings.most_photos)]
    check_size(len(paths), read_photo(paths[0]).codes.shape[:2])
    photos = read_photos(paths)
    response = photos.response(settings.colour_space)
    record = {
        "photos": [path.name for path in paths],
        "times": [times[path].isoformat() for path in paths],
        "location": location,
        "colour_space": response,
    }
    return Sample({"images": Stack(photos.codes, response)}, record=record)


def _spread(times: list[datetime], location: tuple[float, float], most: int) -> Array:
    """The indices of at most so many photos, from morning to evening."""
    order = np.argsort(hour_angles(sun_directions(times, location), location[0]))
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)]


def _sky(mask: Array) -> Array:
    """Masks are painted either way round, but the sky is never at the bottom alone."""
    is_sky_white = mask[0].mean() > 0.5 > mask[-1].mean() or (mask[0].any() and not mask[-1].any())
    return (mask == is_sky_white)[..., None].astype(np.float32)


def _read_strokes(folder: Path, sample: Sample) -> Array:
    """Strokes are pure colours, painted on a copy of the photo or on an empty layer."""
    stems = [Path(name).stem.casefold() for name in sample.record["photos"]]
    states = np.full((len(stems), *sample.shape, 1), UNMARKED, np.uint8)
    for path in scan(folder).images:
        if path.stem.casefold() not in stems:
            warn(f"{path} is named after none of the photos in use, and is left out")
            continue
        index, painted = stems.index(path.stem.casefold()), _read_like(path, sample)
        values, photo = np.sort(painted, axis=2), linear_to_srgb(sample.layers["images"][index])
        is_stroke = (values[..., 2] > _STRONG) & (values[..., 1] < _FAINT)
        is_stroke &= np.abs(painted - photo).max(axis=2) > _FAINT  # A red sign is no stroke.
        states[index, is_stroke, 0] = _STROKE_STATES[painted[is_stroke].argmax(axis=1)]
    if (states == UNMARKED).all():
        raise UnshadeError(f"{folder} has no pure red, blue or green strokes for these photos")
    return states


def _read_like(path: Path, sample: Sample) -> Array:
    """The stored values of an image of the photos' size, zero where it is transparent."""
    image = read_photo(path)
    if image.codes.shape[:2] != sample.shape:
        sizes = [f"{shape[1]}x{shape[0]}" for shape in (image.codes.shape, sample.shape)]
        raise UnshadeError(f"{path} is {sizes[0]}, but the photos are {sizes[1]}")
    values = image.linear("linear")
    return values if image.alpha is None else values * image.alpha[..., None]
