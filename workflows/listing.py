"""The catalogue as plain values."""

from typing import Any

from ..core.settings import options, to_plain
from ..methods.catalogue import METHODS


def list_methods() -> list[dict[str, Any]]:
    """Every method with its family, input, output layers, settings and citation."""
    return [
        {
            "name": method.name,
            "family": method.family.name,
            "best": method.family.best == method.name,
            "summary": method.summary,
            "citation": method.citation,
            "input": method.family.input_help,
            "outputs": list(method.outputs),
            "trainable": method.trainer is not None,
            "settings": [
                to_plain({**vars(option), "kind": option.kind.__name__.lower()})
                for settings_class in method.settings_classes
                for option in options(settings_class)
            ],
        }
        for method in METHODS.values()
    ]
