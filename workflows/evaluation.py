"""Scoring methods against a data set's truth."""

import time
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any

from ..core.errors import UnshadeError, explain
from ..core.files import refuse_existing, write_json
from ..core.layouts import open_dataset
from ..core.progress import listening, track
from ..core.sample import Sample
from ..core.settings import fill_each, to_plain
from ..methods.catalogue import find_method
from ..methods.entry import Method, load
from .running import collected_warnings, solve


def evaluate(
    methods: str | Sequence[str],
    dataset: str | PathLike[str],
    json: str | PathLike[str] | None = None,
    *,
    split: str | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Score methods on one of our data sets or a known public layout.

    ``methods`` is a list of names, or one string with commas. Each of ``settings`` goes to the
    methods that know it, or shapes the trials, as ``num_lights`` does. The report, also written to
    ``json``, is ``{"methods": {NAME: {"mean": {METRIC: x}, "samples": [...], "failed": [...]}}}``.
    A sample that fails is listed, and enters the mean with the worst score.
    """
    names = methods.split(",") if isinstance(methods, str) else methods
    entries = list(dict.fromkeys(map(find_method, names)))
    samples = open_dataset(dataset, split)
    if not samples:
        raise UnshadeError(f"{dataset} has no finished samples{f' in {split}' if split else ''}")
    for entry in entries:
        if entry.family.name != samples.family:
            raise UnshadeError(f"{entry.name} cannot be scored on {samples.family} data")
    classes = [entries[0].family.trial_settings, *(entry.settings for entry in entries)]
    trial_settings, *method_settings = fill_each(classes, settings)
    if json is not None:
        refuse_existing([Path(json)], overwrite)

    rows: dict[Method, list[dict[str, Any]]] = {entry: [] for entry in entries}
    for name in track(samples.names, "Scoring"):
        truth = None
        for entry, chosen in zip(entries, method_settings, strict=True):
            try:
                with listening(None), collected_warnings():
                    truth = truth or samples.read(name)
                    row: dict[str, Any] = _score(entry, chosen, truth, trial_settings)
            except Exception as error:  # One sample must not end a long run.
                row = {**load(entry.family.scorer)(None, truth), "error": explain(error)}
            rows[entry].append({"name": name, **row})

    report = {
        "dataset": str(dataset),
        "settings": {"split": split, **to_plain(trial_settings)},
        "methods": {
            entry.name: {
                "settings": to_plain(chosen),
                "mean": _means(rows[entry]),
                "samples": rows[entry],
                "failed": [row for row in rows[entry] if "error" in row],
            }
            for entry, chosen in zip(entries, method_settings, strict=True)
        },
    }
    if json is not None:
        write_json(Path(json), report)
    return report


def _score(entry: Method, settings: Any, truth: Sample, trial_settings: Any) -> dict[str, float]:
    scorer, scores = load(entry.family.scorer), []
    load(entry.solver)  # Importing is no part of a method's time.
    for given in load(entry.family.trials)(truth, trial_settings):
        started = time.perf_counter()
        result = solve(entry, given, settings)
        seconds = time.perf_counter() - started
        scores.append({**scorer(result, truth), "seconds": seconds})
    return _means(scores)


def _means(rows: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    metrics = dict.fromkeys(k for row in rows for k, v in row.items() if isinstance(v, float))
    return {metric: fmean(row[metric] for row in rows if metric in row) for metric in metrics}
