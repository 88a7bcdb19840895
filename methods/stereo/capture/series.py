"""One series of photos with its mask and ambient frame: the object's, or a target's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....core.arrays import Array
from ....core.colour import ColourSpace, decode
from ....core.errors import UnshadeError
from ....core.images import Photo, read_mask, read_photo, read_photos
from ....core.photo_folders import scan
from ....core.sample import Sample
from ....core.stack import Stack
from .pairing import require_count


def read_series(paths: Sequence[Path], mask: Path | None, colour_space: ColourSpace) -> Sample:
    photos = read_photos(paths)
    source = "setting" if colour_space != "auto" else "tag" if photos.tag else "bit depth"
    sample = Sample(
        {"images": Stack(photos.codes, photos.response(colour_space))},
        record={"photos": [path.name for path in paths], "colour_space_from": source},
    )
    return with_mask(sample, read_mask(mask, sample.shape) if mask else photos.alpha)


def read_target(path: Path, capture: Sample, colour_space: ColourSpace) -> Sample:
    """A target's own series, under the capture's lights. Untagged, it is encoded as that is."""
    images = capture.layers["images"]
    folder = scan(path)
    paths = folder.photos(len(images))
    require_count(path, len(paths), len(images), "photos")
    target = read_series(paths, folder.mask(), colour_space)
    stack = target.layers["images"]
    if target.record["colour_space_from"] == "bit depth" and _is_alike(stack.codes, images):
        target = target.with_layers(images=replace(stack, response=images.response))
    if ambient := folder.ambient():
        target = without_ambient(target, read_frame(ambient, target))
    return replace(target, camera=capture.camera if target.shape == capture.shape else None)


def with_mask(sample: Sample, mask: Array | None) -> Sample:
    return sample if mask is None else sample.with_layers(mask=mask[..., None].astype(np.float32))


def read_frame(path: Path, sample: Sample) -> Photo:
    """One more photo from the same camera."""
    frame = read_photo(path)
    if frame.codes.shape[:2] != sample.shape:
        sizes = [f"{shape[1]}x{shape[0]}" for shape in (frame.codes.shape, sample.shape)]
        raise UnshadeError(f"{path} is {sizes[0]}, but the photos are {sizes[1]}")
    return frame


def linear_frame(frame: Photo, images: Stack) -> Array:
    return (
        decode(frame.codes, images.response) if _is_alike(frame.codes, images) else frame.linear()
    )


def without_ambient(sample: Sample, frame: Photo | None) -> Sample:
    if frame is None:
        return sample
    images = sample.layers["images"]
    return sample.with_layers(images=replace(images, ambient=linear_frame(frame, images)))


def _is_alike(codes: Array, images: Stack) -> bool:
    return codes.dtype == images.codes.dtype
