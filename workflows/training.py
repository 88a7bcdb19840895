"""Training a learned method."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.errors import UnshadeError
from ..core.files import read_json, refuse_existing, write_json
from ..core.settings import fill, to_plain
from ..methods.catalogue import METHODS, find_method
from ..methods.entry import load
from ..methods.training.settings import TrainSettings

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
SHIPPED = "shipped"
_PLAN = "training.json"


@dataclass(frozen=True)
class Training:
    weights: Path
    phases: dict[str, dict[str, Any]]
    """Each phase's record, as stored in the weights: recipe, seed, hardware, time, validation."""


def train(
    method: str,
    out: str | PathLike[str],
    data: Paths | None = None,
    *,
    weights: Paths | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Training:
    """Train a method, and write ``weights.safetensors``, checkpoints and logs in ``out``.

    ``data`` is one or more data sets, used beside data made on the fly. ``weights`` are files to
    start from, or ``"shipped"``; where two hold the same part, the later wins. ``settings`` are
    ``minutes``, ``steps``, ``phases``, ``rate_scale``, ``seed`` and ``device``. The same call again
    resumes an interrupted run; any other needs a new ``out``, or ``overwrite``.
    """
    entry, chosen, out = find_method(method), fill(TrainSettings, settings), Path(out)
    if entry.trainer is None:
        learned = ", ".join(name for name, other in METHODS.items() if other.trainer)
        raise UnshadeError(f"{entry.name} has nothing to train; choose from {learned}")

    from ..methods.training.course import WEIGHTS
    from ..methods.training.devices import choose_device
    from ..methods.training.supply import TrainingData
    from ..methods.training.weights import read_weights

    course = load(entry.trainer)()
    starts = [course.network.shipped if p == Path(SHIPPED) else p for p in _paths(weights)]
    if (out / WEIGHTS).resolve() in [path.resolve() for path in starts]:
        raise UnshadeError("the result would replace the weights to start from: use another --out")
    trained = {k: part for path in starts for k, part in read_weights(path, course.network).items()}
    sets = TrainingData.open(_paths(data), entry.family.name)
    choose_device(chosen.device)
    course.choose(chosen.phases, trained)

    plan = {
        "method": entry.name,
        **{name: value for name, value in to_plain(chosen).items() if name != "device"},
        "data": list(sets.descriptions),
        "weights": [hashlib.sha256(path.read_bytes()).hexdigest() for path in starts],
    }
    folders = [out / phase.name for phase in course.phases]
    patterns = "checkpoint.safetensors", "events.out.tfevents.*"
    earlier = [path for folder in folders for pattern in patterns for path in folder.glob(pattern)]
    _claim(out / _PLAN, plan, [out / WEIGHTS, *earlier], overwrite)
    return Training(out / WEIGHTS, course.run(trained, sets, chosen, out))


def _paths(given: Paths | None) -> list[Path]:
    listed = [given] if isinstance(given, str | PathLike) else given or []
    return [Path(path).expanduser() for path in listed]


def _claim(path: Path, plan: dict[str, Any], earlier: list[Path], overwrite: bool) -> None:
    """Make the folder this run's: leave it to resume if it is already, or else clear it."""
    if path.exists() and not overwrite and any(file.exists() for file in earlier):
        before = read_json(path)
        before = before if isinstance(before, dict) else {}
        if changed := [name for name in plan if plan[name] != before.get(name)]:
            raise UnshadeError(
                f"{path.parent} holds a run with other {' and '.join(changed)}: repeat its "
                "command to resume it, choose another --out, or pass --overwrite"
            )
        return
    refuse_existing(earlier, overwrite)
    for file in earlier:
        file.unlink(missing_ok=True)
    write_json(path, plan)
