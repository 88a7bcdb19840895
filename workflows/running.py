"""Running one method on one input."""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..core.arrays import Array
from ..core.errors import UnshadeError, UnshadeWarning
from ..core.exr import layer_channels, read_exr, write_exr
from ..core.files import read_json, refuse_existing, staged_folder, write_json
from ..core.images import write_image
from ..core.layers import LAYERS, file_stems
from ..core.preview import preview
from ..core.progress import track
from ..core.sample import Sample
from ..core.settings import fill_each, to_plain
from ..methods.catalogue import find_method
from ..methods.entry import Method, load

RESULT = "result.json"


def run(
    method: str,
    source: str | PathLike[str] | Sample,
    out: str | PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    **settings: Any,
) -> Sample:
    """Run a method, or a family's best one, and return the result.

    ``source`` is what the command takes as INPUT, or a sample already in memory. ``settings`` are
    the command's flags, with underscores. Given ``out``, each layer is written there as
    ``LAYER.exr`` and ``LAYER.png``, with ``result.json``; files in the way need ``overwrite``.
    """
    entry = find_method(method)
    all_settings = fill_each(entry.settings_classes, settings)
    input_settings, method_settings, output_settings = all_settings
    if out is not None:
        if not isinstance(source, Sample) and Path(out).resolve() == Path(source).resolve():
            raise UnshadeError("the results would mix with the input: choose another --out")
        files = [f"{name}.{ending}" for name in entry.outputs for ending in ("exr", "png")]
        refuse_existing([Path(out, name) for name in (RESULT, *files)], overwrite)

    started = time.perf_counter()
    with collected_warnings() as cautions:
        if not isinstance(source, Sample):
            source = load(entry.family.reader)(Path(source), input_settings)
        assert isinstance(source, Sample)
        result = solve(entry, source, method_settings)
        del source  # Finishing a large result needs the memory that the photos held.
        result = load(entry.family.finisher)(result, output_settings)
    seconds = round(time.perf_counter() - started, 3)
    result = recorded(result, entry.name, all_settings, cautions, seconds=seconds)

    if out is not None:
        with staged_folder(Path(out), overwrite) as folder:
            write_result(result, folder)
            load(entry.family.exporter)(result, output_settings, folder)
    return result


def solve(entry: Method, sample: Sample, settings: Any) -> Sample:
    """A method's result, with the input's mask, camera, lights and record where it gave none."""
    result: Sample = load(entry.solver)(sample, settings)
    mask = {"mask": sample.layers["mask"]} if "mask" in sample.layers else {}
    return Sample(
        {**result.layers, **mask, **result.layers},
        result.camera or sample.camera,
        result.lights or sample.lights,
        {**sample.record, **result.record},
    )


def recorded(
    result: Sample, method: str, all_settings: Sequence[Any], cautions: list[str], **more: Any
) -> Sample:
    """The result with an account of how it was made."""
    record = {
        "method": method,
        "version": __version__,
        "settings": {k: v for group in all_settings for k, v in to_plain(group).items()},
        "layers": {
            name: {**LAYERS[name].describe(), "images": len(result.pictures(name))}
            for name in result.layers
        },
        "warnings": cautions,
    }
    return replace(result, record={**result.record, **record, **more})


def read_result(folder: Path, names: Sequence[str]) -> Sample:
    """What ``run`` wrote, with those of the named layers that it has. The first must be there."""
    if not (folder / RESULT).is_file() or not (folder / f"{names[0]}.exr").is_file():
        raise UnshadeError(f"{folder} is no result: it needs {RESULT} and {names[0]}.exr")
    description, layers = read_json(folder / RESULT), {}
    try:
        for name in filter(description["layers"].__contains__, names):
            if LAYERS[name].per_light:
                # Not every file that matches: an earlier run here may have had more lights.
                stems = file_stems(name, description["layers"][name]["images"])
                layers[name] = np.stack([_read_layer(folder / f"{stem}.exr") for stem in stems])
            else:
                layers[name] = _read_layer(folder / f"{name}.exr")
        return Sample.from_description(layers, description)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UnshadeError(f"the result in {folder} is damaged: {error!r}") from None


def _read_layer(path: Path) -> Array:
    planes = read_exr(path)
    return np.dstack([planes[key] for key in ("Y" if "Y" in planes else "RGB")])


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Yield a list that ends up holding the block's cautions, which are still issued, once each."""
    messages: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UnshadeWarning)
            yield messages
    finally:
        for warning in {str(warning.message): warning for warning in caught}.values():
            if warning.category is UnshadeWarning:
                messages.append(str(warning.message))
            warnings.warn(warning.message, stacklevel=3)


def write_result(result: Sample, folder: Path) -> None:
    mask = result.mask
    for name in track(result.layers, "Writing"):
        for stem, image in result.pictures(name).items():
            write_exr(folder / f"{stem}.exr", layer_channels(image))
            picture = preview(name, image, mask)
            write_image(folder / f"{stem}.png", picture, "srgb" if LAYERS[name].is_colour else None)
    write_json(folder / RESULT, result.describe())
