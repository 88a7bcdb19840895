"""Proving a data set complete and consistent."""

import os
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.dataset import RenderedDataset, sample_name
from ..core.errors import UnshadeError, explain
from ..core.files import refuse_existing
from ..core.layers import LAYERS
from ..core.layouts import open_dataset
from ..core.preview import preview, write_contact_sheet
from ..core.progress import track
from ..core.sample import Sample
from ..synth.kinds import find_kind

SHEET = "contact-sheet.png"
_SHEET_ROWS, _SHEET_LIGHTS, _SHEET_LAYERS = 12, 3, ("normal", "depth", "albedo", "roughness")


@dataclass(frozen=True)
class Check:
    count: int
    problems: list[str]
    """One line each; empty for a sound set."""
    sheet: Path | None


def check(
    dataset: str | PathLike[str],
    sheet: str | PathLike[str] | None = None,
    *,
    overwrite: bool = False,
) -> Check:
    """Read every sample of a data set, test it, and draw a contact sheet.

    The sheet goes to ``sheet``. Without that, one of our own sets has its ``contact-sheet.png``
    redrawn, and a public layout is left alone.
    """
    samples = open_dataset(dataset)
    path = None if sheet is None else Path(sheet)
    refuse_existing([path] if path else [], overwrite)
    count, layers, problems = len(samples), [], []
    if isinstance(samples, RenderedDataset):
        count, layers = samples.manifest["count"], samples.manifest["layers"]
        if missing := sorted(set(range(count)) - set(map(int, samples.names))):
            problems.append(
                f"{len(missing)} of {count} samples are missing, from {sample_name(missing[0])}: "
                "run the same synth command again"
            )
        if path is None and os.access(samples.root, os.W_OK):
            path = samples.root / SHEET
    agree = find_kind(samples.family).step("check")
    shown = set(samples.names[:: len(samples) // _SHEET_ROWS + 1])
    rows = []
    for name in track(samples.names, "Checking"):
        try:
            sample = samples.read(name)
        except (UnshadeError, OSError) as error:
            problems.append(f"sample {name}: {explain(error)}")
            continue
        found = _layer_problems(sample, layers)
        if not found and name in shown:
            rows.append(_sheet_row(name, sample))
        problems += [f"sample {name}: {problem}" for problem in found or agree(sample)]

    if rows and path:
        write_contact_sheet(path, rows)
        return Check(count, problems, path)
    return Check(count, problems, None)


def _layer_problems(sample: Sample, names: list[str]) -> list[str]:
    problems = [f"it has no {name} layer" for name in names if name not in sample.layers]
    return problems + [
        f"its {name} layer is not finite"
        for name, layer in sample.layers.items()
        if not np.isfinite(layer).all()
    ]


def _sheet_row(name: str, sample: Sample) -> dict[str, Array]:
    row: dict[str, Array] = {}
    for layer_name, layer in sample.layers.items():
        if LAYERS[layer_name].per_light:
            lights = range(min(len(layer), _SHEET_LIGHTS if layer_name == "images" else 1))
            row |= {f"{layer_name} {i}": preview(layer_name, layer[i], sample.mask) for i in lights}
        elif layer_name in _SHEET_LAYERS:
            row[layer_name] = preview(layer_name, layer, sample.mask)
    return {
        f"{name} {caption}": row[caption]
        for caption in sorted(row, key=lambda c: not c.startswith("image"))
    }
