"""The whole loop in one call: render, solve, score and texture."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import datetime
from importlib.util import find_spec
from itertools import count
from os import PathLike
from pathlib import Path

from ..core.arrays import Array
from ..core.colour import quantise
from ..core.dataset import read_sample, sample_path
from ..core.errors import UnshadeError
from ..core.files import refuse_existing, staged_folder, write_json
from ..core.preview import display_codes, preview, write_contact_sheet
from ..core.sample import Sample
from ..core.settings import to_plain
from ..methods.outdoor.family import TrialSettings
from ..methods.scoring import outdoor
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
_OUTDOOR_SCENE = {
    "seed": 1,
    "size": (168, 126),
    "samples": 4,
    "day": {"location": (45, 9), "date": "2025-05-10", "step_minutes": 100, "lowest_sun_deg": 15},
    "camera": {"heading_deg": 20, "height_m": 18, "horizon": 0.2},
}


@dataclass(frozen=True)
class Demo:
    sheet: Path
    blend: Path
    scores: dict[str, dict[str, float]]
    """Each method's metrics."""


def demo(out: str | PathLike[str] | None = None, *, overwrite: bool = False) -> Demo:
    """Render an object and an outdoor day with Cycles, solve them and score them.

    ``out`` receives the data set, each method's result, a contact sheet and a .blend with the
    textured result. By default it is a new folder here. The caller's Blender scene is not touched.
    """
    if find_spec("bpy") is None:
        raise UnshadeError("the demo renders with bpy, which needs Python 3.11 or 3.13")
    root = _new_folder() if out is None else Path(out)
    refuse_existing([root / SHEET, root / BLEND, root / SCORES], overwrite)
    with staged_folder(root, overwrite) as folder:
        rows, results, scores = _stereo(folder / "stereo")
        row, results["outdoor"], scores["sun-sky"] = _outdoor(folder / "outdoor")
        rows.append(row)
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


def _outdoor(folder: Path) -> tuple[dict[str, Array], Sample, dict[str, float]]:
    """An hour that lies between the first two of four photos, relit with new shadows."""
    synthesize("outdoor", folder / "dataset", None, count=1, **_OUTDOOR_SCENE)
    truth = read_sample(sample_path(folder / "dataset", 0))
    day = truth.with_layers(images=truth.layers["images"] / outdoor.display_white(truth))
    (given,) = outdoor.trials(day, TrialSettings(known_depth=True))
    times = given.record["times"][0], day.record["times"][1]
    result = run("sun-sky", given, folder / "sun-sky", at=times[1])
    first, wanted = (f"{datetime.fromisoformat(time):%H:%M}" for time in times)
    row = {
        f"photo 1 of 4, at {first}": display_codes(day.layers["images"][0]),
        "sun-sky: sky basis": preview("sky_basis", result.layers["sky_basis"], truth.mask),
        f"relit to {wanted}, depth given": display_codes(result.layers["relit"]),
        f"true picture at {wanted}": display_codes(day.layers["images"][1]),
    }
    scores = outdoor.score(result, day)
    shown = Sample({"relit": result.layers["relit"]})
    return row, shown, {name: scores[name] for name in ("ground_psnr_db", "blend_ground_psnr_db")}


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
