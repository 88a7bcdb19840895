"""Proving a data set complete and consistent."""

import os
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.dataset import MANIFEST, RenderedDataset, sample_name
from ..core.errors import UnshadeError, explain
from ..core.files import refuse_existing
from ..core.layers import LAYERS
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
    """Read every sample of one of our sets, test it, and draw a contact sheet.

    The sheet goes to ``sheet``, or else replaces the set's own ``contact-sheet.png``.
    """
    root = Path(dataset)
    if not (root / MANIFEST).is_file():
        raise UnshadeError(f"{root} is not one of our data sets: it has no {MANIFEST}")
    if sheet is not None:
        refuse_existing([Path(sheet)], overwrite)
    samples = RenderedDataset(root)
    count, agree = samples.manifest["count"], find_kind(samples.family).step("check")
    problems = []
    if missing := sorted(set(range(count)) - set(map(int, samples.names))):
        problems.append(
            f"{len(missing)} of {count} samples are missing, from {sample_name(missing[0])}: "
            "run the same synth command again"
        )
    shown = set(samples.names[:: len(samples) // _SHEET_ROWS + 1])
    rows = []
    for name in track(samples.names, "Checking"):
        try:
            sample = samples.read(name)
        except (UnshadeError, OSError) as error:
            problems.append(f"sample {name}: {explain(error)}")
            continue
        found = _layer_problems(sample, samples.manifest["layers"])
        if not found and name in shown:
            rows.append(_sheet_row(name, sample))
        problems += [f"sample {name}: {problem}" for problem in found or agree(sample)]

    path = Path(sheet or root / SHEET)
    if rows and (sheet or os.access(root, os.W_OK)):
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
