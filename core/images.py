"""Ordinary image files: users' photos in, viewable pictures out."""

import io
import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio
from PIL import Image, ImageCms, PngImagePlugin

from .arrays import Array
from .colour import ColourSpace, Response, decode, srgb_to_linear
from .errors import UnshadeError
from .files import atomic
from .progress import track
from .raw import RAW_SUFFIXES, develop

IMAGE_SUFFIXES = (".bmp", ".exr", ".hdr", ".jpeg", ".jpg", ".png", ".tga", ".tif", ".tiff", ".webp")
MAX_PIXELS = 250_000_000
MAX_STACK_BYTES = 64 * 2**30
_READERS = 4
_HARMLESS = re.compile("extraneous bytes|Invalid SOS parameters")
"""What libjpeg says of sound photos from some phones."""


@dataclass(frozen=True, eq=False)
class Photo:
    """One image, or several of one size with a leading axis, upright and still encoded."""

    codes: Array
    """(..., H, W, 3) uint8, uint16 or float32."""
    alpha: Array | None
    """(H, W) booleans, or None when nothing is transparent."""
    tag: Response | None
    """The response that the file declares, if any."""

    def response(self, colour_space: ColourSpace = "auto") -> Response:
        """The user's choice, else the file's tag, else sRGB for 8 bits and linear for more."""
        if colour_space != "auto":
            return colour_space
        return self.tag or ("srgb" if self.codes.dtype == np.uint8 else "linear")

    def linear(self, colour_space: ColourSpace = "auto") -> Array:
        return decode(self.codes, self.response(colour_space))


def read_photo(path: Path) -> Photo:
    """Read a file at its own bit depth, turned as its EXIF orientation says."""
    if not path.is_file():
        raise UnshadeError(f"there is no image file {path}")
    if path.suffix.lower() in RAW_SUFFIXES:
        return Photo(develop(path, MAX_PIXELS), None, "linear")
    spec, kind, pixels = _decode_file(path)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise UnshadeError(f"{path} holds values that are not finite numbers")
    if (orientation := spec.get_int_attribute("Orientation", 1)) > 1:
        stored = oiio.ImageBuf(pixels)
        stored.orientation = orientation
        pixels = oiio.ImageBufAlgo.reorient(stored).get_pixels(stored.pixeltype)
    alpha = None
    if spec.alpha_channel > 0 or pixels.shape[2] == 2:
        opaque = decode(pixels[..., spec.alpha_channel], "linear") > 0.5
        alpha = None if opaque.all() else opaque
    codes = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, axis=2)
    return Photo(codes, alpha, _declared_response(path, spec, kind))


def image_size(path: Path) -> tuple[int, int] | None:
    """The stored width and height, from the header alone; None for RAW or an unreadable file."""
    if (file := oiio.ImageInput.open(str(path))) is None:
        oiio.geterror()
        return None
    spec = file.spec()
    file.close()
    return spec.width, spec.height


def read_tags(path: Path) -> dict[str, Any]:
    """A file's metadata under OpenImageIO's names, such as ``Exif:DateTimeOriginal``."""
    if (file := oiio.ImageInput.open(str(path))) is None:
        raise UnshadeError(f"cannot read the tags of {path}: {oiio.geterror()}")
    with closing(file):
        spec = oiio.ImageSpec(file.spec())
    return {tag.name: tag.value for tag in spec.extra_attribs}


def read_photos(paths: Sequence[Path]) -> Photo:
    """Read photos of one size and depth into one array. Alpha is what all of them cover."""
    first = read_photo(paths[0])
    if first.codes.nbytes * len(paths) > MAX_STACK_BYTES:
        raise UnshadeError(f"these photos are over the limit of {MAX_STACK_BYTES >> 30} GB in all")
    codes = np.empty((len(paths), *first.codes.shape), first.codes.dtype)
    codes[0] = first.codes
    covered = np.ones(codes.shape[1:3], bool) if first.alpha is None else first.alpha

    def describe(photo: Photo) -> str:
        height, width, _ = photo.codes.shape
        return f"{width}x{height}, {photo.codes.itemsize * 8}-bit {photo.response()}"

    def load(index: int) -> Array | None:
        photo = read_photo(paths[index])
        if describe(photo) != describe(first):
            raise UnshadeError(
                f"{paths[index]} is {describe(photo)}, but {paths[0].name} is {describe(first)}"
            )
        codes[index] = photo.codes
        return photo.alpha

    pool = ThreadPoolExecutor(_READERS)
    try:
        for alpha in track(pool.map(load, range(1, len(paths))), "Reading photos", len(paths) - 1):
            if alpha is not None:
                covered &= alpha
    finally:
        pool.shutdown(cancel_futures=True)
    return Photo(codes, None if covered.all() else covered, first.tag)


def read_mask(path: Path, shape: tuple[int, ...]) -> Array:
    """(H, W) booleans: the opaque part of a cut-out, else the brighter half of the values."""
    photo = read_photo(path)
    level = photo.codes.max(axis=2)
    mask = level > level.max() / 2 if photo.alpha is None else photo.alpha
    if mask.shape != shape:
        sizes = [f"{width}x{height}" for height, width in (mask.shape, shape)]
        raise UnshadeError(f"the mask {path} is {sizes[0]}, but the photos are {sizes[1]}")
    if not mask.any():
        raise UnshadeError(f"the mask {path} is empty: paint the object white")
    return mask


def write_image(path: Path, codes: Array, response: Response | None = None) -> None:
    """Write (H, W, C) codes unchanged, in the format that the name implies, with a colour tag."""
    spec = oiio.ImageSpec(codes.shape[1], codes.shape[0], codes.shape[2], codes.dtype.name)
    spec.attribute("oiio:UnassociatedAlpha", 1)
    spec.attribute("png:compressionLevel", 2)
    # Left unsaid, newer versions of OpenImageIO tag the file as sRGB.
    tags: dict[Response | None, str] = {"srgb": "sRGB", "linear": "lin_rec709"}
    spec.attribute("oiio:ColorSpace", tags.get(response, "unknown"))
    with atomic(path) as scratch:
        file = oiio.ImageOutput.create(str(scratch))
        if not (
            file.open(str(scratch), spec)
            and file.write_image(np.ascontiguousarray(codes))
            and file.close()
        ):
            raise UnshadeError(f"cannot write {path}: {file.geterror()}")


def _decode_file(path: Path) -> tuple[Any, str, Any]:
    """The file's header, the name of its format, and its (H, W, C) pixels."""
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    if (file := oiio.ImageInput.open(str(path), config)) is None:
        complaint = oiio.geterror()
    else:
        with closing(file):
            spec = oiio.ImageSpec(file.spec())
            if spec.width * spec.height > MAX_PIXELS:
                raise UnshadeError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels")
            depth = str(spec.format) if str(spec.format) in ("uint8", "uint16") else "float"
            pixels, complaint = file.read_image(depth), file.geterror()
            # A truncated file still gives pixels, and only the complaint tells.
            if pixels is not None and all(map(_HARMLESS.search, complaint.splitlines())):
                return spec, file.format_name(), pixels
    reason = complaint.strip().partition("\n")[0]
    raise UnshadeError(f"{path} is not a readable image: {reason}")


def _declared_response(path: Path, spec: Any, kind: str) -> Response | None:
    """OpenImageIO calls every untagged PNG and JPEG sRGB, so look at the tags themselves."""
    if (profile := spec.getattribute("ICCProfile")) is not None:
        return _profile_response(bytes(profile))
    if kind == "png":
        with PngImagePlugin.PngImageFile(path) as png:
            if "srgb" in png.info:
                return "srgb"
            return _nearest_response(1 / png.info["gamma"]) if png.info.get("gamma") else None
    if kind in ("openexr", "hdr"):
        return "linear"
    return "srgb" if spec.getattribute("Exif:ColorSpace") == 1 else None


def _profile_response(profile: bytes) -> Response | None:
    """An ICC profile's tone curve, from what it makes of mid grey."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = "L" if source.profile.xcolor_space == "GRAY" else "RGB"
        grey = Image.new(mode, (1, 1), "#808080")
        shown = ImageCms.profileToProfile(
            grey, source, ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    linear = srgb_to_linear(np.asarray(shown)[0, 0, 1] / 255)
    return _nearest_response(math.log(linear, 128 / 255)) if 0 < linear < 1 else None


def _nearest_response(exponent: float) -> Response:
    if abs(exponent - 1) < 0.03:
        return "linear"
    return "srgb" if abs(exponent - 2.2) < 0.06 else round(exponent, 2)
