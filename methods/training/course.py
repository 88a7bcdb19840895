"""A method's whole training: its phases in order, in a folder that can be resumed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ... import __version__
from ...core.errors import UnshadeError
from ...core.progress import report
from ...core.settings import suggest
from .devices import choose_device, describe_hardware, prefers_bfloat16
from .loop import Budget, Lesson, Trainer
from .settings import TrainSettings
from .supply import Supply, TrainingData
from .weights import Network, Part, fresh_part, write_weights

WEIGHTS = "weights.safetensors"
_REPEAT_RATE = 0.2


@dataclass(frozen=True)
class Phase:
    name: str
    part: str
    """The part of the network that it trains."""
    share: float
    """Its claim on the time, relative to the other phases'."""
    lesson: Callable[[Mapping[str, Any], Supply], Lesson]
    """Given the network's modules by name, and the scenes to learn from."""
    needs: tuple[str, ...] = ()
    """Parts whose outputs it learns from. If one of them trains again, this part must too."""
    uses_data: bool = True


@dataclass(frozen=True)
class Course:
    """What a catalogue entry's ``trainer`` returns."""

    network: Network
    phases: tuple[Phase, ...]

    def choose(self, names: str | None, trained: Mapping[str, Part]) -> list[Phase]:
        """The phases named, in the course's order, checked against the parts already trained."""
        known = [phase.name for phase in self.phases]
        wanted = known if names is None else [name.strip().lower() for name in names.split(",")]
        for name in wanted:
            if name not in known:
                raise UnshadeError(f"there is no phase {name!r}{suggest(name, known)}")
        chosen, ready = [phase for phase in self.phases if phase.name in wanted], set(trained)
        for phase in chosen:
            if missing := sorted(set(phase.needs) - ready):
                raise UnshadeError(
                    f"the {phase.name} phase needs a trained {missing[0]} part: give --weights"
                )
            ready.add(phase.part)
        return chosen

    def run(
        self, trained: Mapping[str, Part], data: TrainingData, settings: TrainSettings, out: Path
    ) -> dict[str, dict[str, Any]]:
        """Train, write the weights after each phase, and return each phase's record."""
        device = choose_device(settings.device)
        phases, parts, usable = self.choose(settings.phases, trained), dict(trained), set(trained)
        records = {}
        for phase in phases:
            if phase.part not in parts:
                parts[phase.part] = fresh_part(self.network, phase.part, settings.seed)
            seconds = 60 * settings.minutes * phase.share / sum(p.share for p in phases)
            modules = {name: part.module.to(device).eval() for name, part in parts.items()}
            history = parts[phase.part].history
            budget = Budget(seconds, settings.steps)
            given = data if phase.uses_data else TrainingData()
            records[phase.name] = _teach(phase, modules, history, given, budget, settings, out)
            history.append(records[phase.name])
            usable -= {later.part for later in self.phases if phase.part in later.needs}
            usable.add(phase.part)
            write_weights(out / WEIGHTS, self.network, {k: parts[k] for k in sorted(usable)})
        return records


def _teach(
    phase: Phase,
    modules: Mapping[str, nn.Module],
    history: Sequence[Mapping[str, Any]],
    data: TrainingData,
    budget: Budget,
    settings: TrainSettings,
    out: Path,
) -> dict[str, Any]:
    device = next(modules[phase.part].parameters()).device
    repeats = sum(record["phase"] == phase.name for record in history)
    # A part that trains on must not meet the same generated examples again.
    seed = settings.seed + 2**32 * len(history)

    def progress(spent: float) -> None:
        report(f"Training {phase.name}", int(100 * spent), 100)

    progress(0.0)
    lesson = phase.lesson(modules, Supply(seed, device, data, budget.validation_scenes))
    scale = settings.rate_scale or (_REPEAT_RATE if repeats else 1.0)
    lesson = replace(lesson, learning_rate=lesson.learning_rate * scale)
    bfloat16 = lesson.allows_bfloat16 and prefers_bfloat16(device)
    trainer = Trainer(lesson, out / phase.name, seed, bfloat16)
    standing = trainer.run(budget, progress, keep_start=bool(history))
    return {
        "phase": phase.name,
        "recipe": {
            "minutes": None if budget.steps else round(budget.seconds / 60, 3),
            "learning_rate": lesson.learning_rate,
            "data": list(data.descriptions) or "generated",
        },
        "seed": settings.seed,
        "hardware": describe_hardware(device),
        "precision": "bfloat16" if bfloat16 else "float32",
        "seconds": round(standing.seconds, 1),
        "steps": standing.steps,
        "best_step": standing.best_step,
        "validation": standing.scores,
        "versions": {"unshade": __version__, "torch": torch.__version__},
    }
