"""Rendering data sets."""

import time
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.dataset import MANIFEST, finished_indices
from ..core.errors import UnshadeError, warn
from ..core.settings import fill, options
from ..synth import runner
from ..synth.kinds import find_kind
from ..synth.recipes import load_recipe
from ..synth.settings import DEFAULT_COUNT, RunSettings


@dataclass(frozen=True)
class Synthesis:
    """What a call did or, for a dry run, would do."""

    count: int
    rendered: int
    workers: int
    device: str
    seconds: float
    disk_bytes: int | None = None
    """Estimated by a dry run."""


def synthesize(
    kind: str,
    out: str | PathLike[str],
    recipe: str | PathLike[str] | None = None,
    **settings: Any,
) -> Synthesis:
    """Render the samples that the set in ``out`` still lacks.

    ``recipe`` is a preset's name or a TOML file. ``settings`` are ``count``, ``seed``, ``workers``,
    ``shard``, ``device``, ``cluster`` and ``dry_run``, and changes to the recipe, such as
    ``size=(96, 64)`` or ``lights={"count": 12}``.
    """
    names = {option.name for option in options(RunSettings)} & settings.keys()
    run = fill(RunSettings, {name: settings.pop(name) for name in names})
    found = find_kind(kind)
    chosen = load_recipe(found, recipe, settings)
    job = runner.Job(found, chosen, found.step("plan")(chosen), run.seed, Path(out), run.device)
    known_count = runner.check_folder(job)
    count = run.count or known_count or DEFAULT_COUNT
    indices = runner.pending_indices(job, count, run.shard_numbers)
    workers = max(1, min(run.workers or runner.default_workers(job), len(indices)))

    if run.dry_run:
        trial, size = runner.measure_sample(job)
        # A trial has every core for its Cycles threads, so more workers would gain little.
        seconds = trial.seconds * len(indices) / (1 if job.plan.uses_cycles else workers)
        return Synthesis(count, len(indices), workers, trial.device, seconds, size * len(indices))

    started = time.perf_counter()
    if count > known_count:
        runner.describe_set(job, count)
    try:
        done = runner.render_samples(job, indices, workers, run.cluster)
    except UnshadeError:
        # Or the corrected command would be refused for having another recipe.
        if not known_count and run.shard_numbers[1] == 1 and not finished_indices(job.root):
            (job.root / MANIFEST).unlink(missing_ok=True)
        raise
    if run.device != "cpu" and not job.plan.uses_cycles:
        warn("fast quality renders on the CPU: the GPU serves --quality reference")
    devices = ", ".join(sorted({outcome.device for outcome in done}))
    return Synthesis(
        max(count, known_count), len(done), workers, devices, time.perf_counter() - started
    )
