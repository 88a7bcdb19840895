"""The shape of a catalogue entry. Code is named as ``module:function`` and loads when it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any


def load(reference: str) -> Callable[..., Any]:
    """The function that a reference names, relative to this package."""
    module, _, function = reference.partition(":")
    return getattr(import_module(f".{module}", __package__), function)


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True)
class Family:
    """What the methods for one task share: their input, their finishing steps and their scores."""

    name: str
    label: str
    best: str
    """The method that the family's name stands for."""
    input_help: str
    input_settings: type
    reader: str
    """``(path, input settings) -> Sample``"""
    output_settings: type
    finisher: str
    """``(result, output settings) -> Sample``, adding what can be derived from any result."""
    exporter: str
    """``(result, output settings, folder) -> None``, writing files besides the layers."""
    trial_settings: type
    trials: str
    """``(truth, trial settings) -> Iterator[Sample]``, the inputs a method is scored on."""
    scorer: str
    """``(result or None, truth or None) -> dict[str, float]``; None earns the worst score."""


@dataclass(frozen=True)
class Method:
    name: str
    family: Family
    summary: str
    citation: str
    solver: str
    """``(sample, settings) -> Sample``"""
    outputs: tuple[str, ...]
    settings: type = NoSettings
    trainer: str | None = None
    """For a learned method, what ``unshade train`` loads."""

    @property
    def settings_classes(self) -> tuple[type, type, type]:
        """Everything ``run`` accepts: how to read the input, solve it, and finish the result."""
        return self.family.input_settings, self.settings, self.family.output_settings
