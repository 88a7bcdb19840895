"""Unshade takes light out of pictures and puts new light in.

This file is both the Python package and the Blender extension, so it loads nothing until asked.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "Sample": ".core.sample",
    "TorchDataset": ".methods.training.torch_dataset",
    "UnshadeError": ".core.errors",
    "UnshadeWarning": ".core.errors",
    "calibrate": ".workflows.calibration",
    "check": ".workflows.checking",
    "demo": ".workflows.demonstration",
    "evaluate": ".workflows.evaluation",
    "export": ".workflows.exporting",
    "height": ".workflows.surfaces",
    "list_methods": ".workflows.listing",
    "open_dataset": ".core.layouts",
    "open_day": ".workflows.daylight",
    "progress_bars": ".workflows.console",
    "read_lights": ".core.light_files",
    "relight": ".workflows.relighting",
    "run": ".workflows.running",
    "synthesize": ".workflows.synthesis",
    "train": ".workflows.training",
    "write_lights": ".core.light_files",
}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_PUBLIC]


def register() -> None:
    """Called by Blender when the extension is enabled."""
    import_module(".addon", __name__).register()


def unregister() -> None:
    """Called by Blender when the extension is disabled."""
    import_module(".addon", __name__).unregister()
