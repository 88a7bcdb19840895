"""The whole loop in one call: render, solve, score and texture."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import count
from os import PathLike
from pathlib import Path

from ..core.arrays import Array
from ..core.colour import quantise
from ..core.dataset import read_sample, sample_path
from ..core.errors import UnshadeError
from ..core.files import refuse_existing, staged_folder, write_json
from ..core.preview import preview, write_contact_sheet
from ..core.sample import Sample
from ..core.settings import to_plain
from ..methods.scoring.stereo import normal_error_deg, score
from .running import run
from .synthesis import synthesize
from .texturing import write_maps

SHEET, BLEND, SCORES = "contact-sheet.png", "demo.blend", "scores.json"
_DEFAULT_FOLDER = "unshade-demo"
_WHITE_ERROR_DEG = 30
_STEREO_SCENE = {
    "seed": 3,
    "size": (192, 160),
    "quality": "reference",
    "samples": 16,
    "shape": {"kind": "sculpture", "turn_deg": 25, "tilt_deg": 5, "fill": 0.97},
    "material": {"pattern": "textured", "finish": "specular", "roughness": (0.3, 0.5)},
    "lights": {"layout": "even", "count": 16, "cap_deg": 55},
}


@dataclass(frozen=True)
class Demo:
    sheet: Path
    blend: Path
    scores: dict[str, dict[str, float]]
    """Each method's metrics."""


def demo(out: str | PathLike[str] | None = None, *, overwrite: bool = False) -> Demo:
    """Render an object with Cycles, solve it and score it.

    ``out`` receives the data set, each method's result, a contact sheet and a .blend with the
    textured result. By default it is a new folder here. The caller's Blender scene is not touched.
    """
    if find_spec("bpy") is None:
        raise UnshadeError("the demo renders with bpy, which needs Python 3.11 or 3.13")
    root = _new_folder() if out is None else Path(out)
    refuse_existing([root / SHEET, root / BLEND, root / SCORES], overwrite)
    with staged_folder(root, overwrite) as folder:
        rows, results, scores = _stereo(folder / "stereo")
        write_contact_sheet(folder / SHEET, rows, tile_px=192)
        write_json(folder / SCORES, scores)
        _save_blend(folder / BLEND, results)
    return Demo(root / SHEET, root / BLEND, scores)


def _new_folder() -> Path:
    names = (_DEFAULT_FOLDER + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(path for path in map(Path, names) if not path.exists())


def _stereo(
    folder: Path,
) -> tuple[list[dict[str, Array]], dict[str, Sample], dict[str, dict[str, float]]]:
    synthesize("stereo", folder / "dataset", None, count=1, **_STEREO_SCENE)
    source = sample_path(folder / "dataset", 0)
    truth = read_sample(source)
    mask, photos = truth.mask, truth.layers["images"]
    rows = [
        {f"true {name}": preview(name, truth.layers[name], mask) for name in ("normal", "albedo")}
        | {f"photo {i + 1} of {len(photos)}": preview("images", photos[i], mask) for i in (6, 13)}
    ]
    scores = {}
    for method in ("least-squares", "stereo"):
        result = run(method, source, folder / method)
        name = result.record["method"]
        scores[name] = score(result, truth)
        error = quantise(normal_error_deg(result, truth)[..., None] / _WHITE_ERROR_DEG, 8)
        rows.append(
            {
                f"{name}: {layer}": preview(layer, result.layers[layer], mask)
                for layer in ("normal", "albedo", "height")
            }
            | {f"error: mean {scores[name]['angular_error_deg']:.1f} degrees": error}
        )
    return rows, {"stereo": result}, scores


def _save_blend(path: Path, results: dict[str, Sample]) -> None:
    with tempfile.TemporaryDirectory(prefix="unshade-") as scratch:
        maps = {name: write_maps(result, Path(scratch, name)) for name, result in results.items()}
        module = "unshade.core.blender.showcase"
        command = [
            sys.executable,
            "-P",
            "-m",
            module,
            str(path.resolve()),
            json.dumps(to_plain(maps)),
        ]
        saved = subprocess.run(command, capture_output=True, text=True, check=False)
    if saved.returncode or not path.exists():
        raise UnshadeError(f"Blender could not save the demo: {saved.stderr.strip()[-200:]}")
