"""The runner for every kind of set. A sample depends only on the recipe, the seed and its index."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from ..core.dataset import (
    MANIFEST,
    finished_indices,
    read_manifest,
    sample_name,
    write_manifest,
)
from ..core.errors import UnshadeError, warn
from ..core.files import PARTIAL_PREFIX
from ..core.progress import track
from ..core.settings import fill, to_plain
from .kinds import Kind
from .plan import Plan
from .pools import cluster_pool, local_pool, outcomes
from .recipes import differences
from .supervisor import Outcome
from .worker import versions

_WORKER_BYTES = 2**30
_CLUSTER_AHEAD = 2000
_MOST_FAILURES_IN_A_ROW = 10


@dataclass(frozen=True)
class Job:
    kind: Kind
    recipe: Any
    plan: Plan
    seed: int
    root: Path
    device: str


def check_folder(job: Job) -> int:
    """Refuse a folder that holds another set. Returns the count that it was last given, or 0."""
    if not (job.root / MANIFEST).exists():
        if any((job.root / "samples").glob("*")):
            raise UnshadeError(f"{job.root} has a samples folder but no {MANIFEST}")
        return 0
    stored = read_manifest(job.root)
    if stored["family"] != job.kind.name:
        raise UnshadeError(f"{job.root} holds a {stored['family']} set: choose another --out")
    changed = differences(job.recipe, fill(job.kind.recipe, stored["recipe"]))
    if stored["seed"] != job.seed:
        changed.append(f"the seed was {stored['seed']}, not {job.seed}")
    if stored.get("sources") != _sources(job.plan):
        changed.append("the files that it drew on have changed")
    if changed:
        raise UnshadeError(
            f"{job.root} was made with another recipe ({changed[0]}): choose another --out"
        )
    if stored.get("versions") != versions():
        warn(f"{job.root} was begun with other versions, so new samples may differ slightly")
    return stored["count"]


def pending_indices(job: Job, count: int, shard: tuple[int, int]) -> list[int]:
    finished = finished_indices(job.root)
    return [index for index in range(shard[0], count, shard[1]) if index not in finished]


def default_workers(job: Job) -> int:
    """One a core while memory lasts; on a GPU, which they would share, one."""
    if job.device != "cpu" and job.plan.uses_cycles:
        return 1
    fit = psutil.virtual_memory().available // (_WORKER_BYTES + job.plan.memory_bytes)
    return max(1, min(_cores(), fit))


def describe_set(job: Job, count: int) -> None:
    write_manifest(
        job.root,
        job.plan.layers,
        family=job.kind.name,
        count=count,
        seed=job.seed,
        split_cycle=job.plan.split_cycle,
        recipe=job.recipe,
        sources=_sources(job.plan),
        versions=versions(),
    )


def render_samples(
    job: Job, indices: Sequence[int], workers: int, cluster: str | None = None
) -> list[Outcome]:
    """Render these samples. One that fails does not stop the rest, but raises at the end."""
    message = {
        "kind": job.kind.name,
        "recipe": to_plain(job.recipe),
        "seed": job.seed,
        "root": str(job.root.resolve()),
        "device": job.device,
        "threads": 1 if cluster else max(1, _cores() // workers),
    }
    pool = cluster_pool(message, cluster) if cluster else local_pool(message, workers)
    done: list[Outcome] = []
    try:
        with pool as submit:
            ahead = _CLUSTER_AHEAD if cluster else 2 * workers
            for outcome in track(outcomes(submit, indices, ahead), "Rendering", len(indices)):
                done.append(outcome)
                recent = done[-_MOST_FAILURES_IN_A_ROW:]
                if sum(bool(outcome.error) for outcome in recent) == _MOST_FAILURES_IN_A_ROW:
                    break
    finally:
        _remove_partial_files(job.root, indices)
    if failed := [outcome for outcome in done if outcome.error]:
        others = f" ({len(failed) - 1} more failed too)" if len(failed) > 1 else ""
        raise UnshadeError(f"sample {failed[0].index} failed: {failed[0].error}{others}")
    return done


def measure_sample(job: Job) -> tuple[Outcome, int]:
    """A typical sample's outcome and bytes on disk, from a trial in a scratch folder."""
    with tempfile.TemporaryDirectory(prefix="unshade-") as scratch:
        # The first sample also pays for imports, which only matters when samples are quick.
        indices = range(4 if job.plan.memory_bytes < 2**27 and not job.plan.uses_cycles else 1)
        done = render_samples(replace(job, root=Path(scratch)), indices, 1)
        timed = done[1:] or done
        seconds = sum(outcome.seconds for outcome in timed) / len(timed)
        size = sum(path.stat().st_size for path in Path(scratch).rglob("*.*")) // len(done)
        return replace(done[0], seconds=seconds), size


def _cores() -> int:
    """Those that this process may use, which under Slurm is fewer than the node has."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


def _sources(plan: Plan) -> dict[str, list[list[str | int]]]:
    return {
        role: [[path.name, path.stat().st_size] for path in paths]
        for role, paths in plan.sources.items()
    }


def _remove_partial_files(root: Path, indices: Sequence[int]) -> None:
    """What killed workers left of these samples. Other shards may still be writing theirs."""
    names = set(map(sample_name, indices))
    for path in (root / "samples").glob(f"{PARTIAL_PREFIX}*"):
        if path.stem.rpartition("-")[2] in names:
            path.unlink(missing_ok=True)
