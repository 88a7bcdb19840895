"""The settings of ``unshade train``, and those that every learned method has. No torch here."""

from dataclasses import dataclass
from pathlib import Path

from ...core.settings import setting

_DEVICE_HELP = "auto, cpu, cuda, cuda:N or mps"


@dataclass(frozen=True)
class LearnedSettings:
    weights: Path | None = setting(
        None, "Weights from unshade train, in place of the shipped ones", advanced=True
    )
    device: str = setting("auto", _DEVICE_HELP, advanced=True)


@dataclass(frozen=True)
class TrainSettings:
    minutes: float = setting(30.0, "Time to train for, shared among the phases", 0.001, 1e6)
    steps: int | None = setting(None, "Train each phase for this many steps instead", 1)
    phases: str | None = setting(None, "Run only these phases, with commas between them")
    rate_scale: float | None = setting(
        None, "Factor on the learning rate; by default 1, or 0.2 to repeat a phase", 1e-4, 10
    )
    seed: int = setting(0, "Seed for the first weights and the data", 0, 2**31)
    device: str = setting("auto", _DEVICE_HELP)
