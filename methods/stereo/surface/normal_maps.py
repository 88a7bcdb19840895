"""Normal maps from anywhere: signed or packed, with green up or down."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ....core.arrays import Array, dot, unit
from ....core.errors import UnshadeError, warn
from ....core.files import natural_order
from ....core.images import IMAGE_SUFFIXES, read_mask, read_photo
from ....core.sample import Sample
from ..family import Green, NormalMapSettings
from ..regions import eroded
from ..resampling import scattered_pixels
from ..view import with_view

# Lossy and filtered maps stray from unit length; black, white and grey backgrounds stray further.
_SHORTEST, _LONGEST = 0.5, 1.45


def read_normal_map(path: Path, settings: NormalMapSettings) -> Sample:
    """Read a file, or a folder's normal map with the mask and ``K.txt`` that lie beside it."""
    if path.is_dir():
        path, settings = _find_in_folder(path, settings)
    photo = read_photo(path)
    normal = photo.linear("linear")
    if photo.codes.dtype.kind == "u" or not _is_signed(normal):
        normal *= 2
        normal -= 1
    squares = dot(normal, normal)
    mask = (squares > _SHORTEST**2) & (squares < _LONGEST**2)
    if settings.mask:
        mask &= read_mask(settings.mask, mask.shape)
    elif photo.alpha is not None:
        mask &= photo.alpha
    if not mask.any() or not _faces_camera(normal[scattered_pixels(mask, 10_000)]):
        raise UnshadeError(f"{path} is not a normal map whose blue points at the viewer")
    normal = unit(normal) * mask[..., None]
    green = settings.input_green
    if green == "auto" and (green := _integrable_green(normal, mask)) == "directx":
        warn(f"{path.name} is read as DirectX, as it is no surface with green up")
    if green == "directx":
        normal[..., 1] *= -1
    layers = {"normal": normal, "mask": mask[..., None].astype(np.float32)}
    return with_view(Sample(layers, record={"input_green": green}), settings)


def _find_in_folder(folder: Path, settings: NormalMapSettings) -> tuple[Path, NormalMapSettings]:
    def image_named(word: str) -> Path | None:
        found = [
            path
            for path in sorted(folder.iterdir(), key=natural_order)
            if path.suffix.lower() in IMAGE_SUFFIXES
            and word in path.stem.lower()
            and not path.name.startswith(".")
        ]
        if len({path.stem for path in found}) > 1:
            raise UnshadeError(
                f"{folder} holds {found[0].name} and {found[-1].name}: name one file"
            )
        return max(found, key=lambda path: path.suffix.lower() == ".exr", default=None)

    if (normal_map := image_named("normal")) is None:
        raise UnshadeError(f"{folder} holds no image with 'normal' in its name")
    if (folder / "K.txt").is_file() and not (settings.fov or settings.intrinsics):
        settings = replace(settings, intrinsics=folder / "K.txt")
    return normal_map, replace(settings, mask=settings.mask or image_named("mask"))


def _is_signed(values: Array) -> bool:
    some = values.reshape(-1, 3)[:: max(1, values.size // 300_000)]
    signed, packed = (np.abs(dot(v, v) - 1) < 0.05 for v in (some, some * 2 - 1))
    return bool(some.min() < -0.05 or signed.sum() > packed.sum())


def _faces_camera(normals: Array) -> bool:
    return bool(np.mean(normals[:, 2] > 0) > 0.8)


def _integrable_green(normal: Array, mask: Array) -> Green:
    """A surface's slopes have no curl, which tells the conventions apart unless it is plain."""
    inner = eroded(mask & (normal[..., 2] > 0.2))
    if inner.sum() < 100:
        return "opengl"
    rows, columns = scattered_pixels(inner, 50_000)

    def slope(axis: int, down: int, across: int) -> Array:
        at = normal[rows + down, columns + across]
        return at[:, axis] / at[:, 2]

    x_by_y, y_by_x = slope(0, -1, 0) - slope(0, 1, 0), slope(1, 0, 1) - slope(1, 0, -1)
    agreeing, opposed = np.sum(x_by_y * y_by_x > 1e-10), np.sum(x_by_y * y_by_x < -1e-10)
    return "directx" if opposed > 1.2 * agreeing + 4 * np.sqrt(opposed) else "opengl"
