"""Recipes: a preset or a TOML file, with the user's changes on top."""

import dataclasses
import json
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.errors import UnshadeError
from ..core.files import read_text
from ..core.settings import fill, options, suggest, to_plain
from .kinds import Kind


def load_recipe(kind: Kind, source: str | PathLike[str] | None, changes: Mapping[str, Any]) -> Any:
    """``changes`` are nested like the file, or have dotted names such as ``lights.count``."""
    values: dict[str, Any] = {}
    if source is not None:
        path = kind.presets.get(str(source).lower(), Path(source))
        if not path.is_file():
            hint = suggest(str(source), list(kind.presets))
            raise UnshadeError(f"{source} is neither a recipe file nor a preset{hint}")
        try:
            stored: Any = fill(kind.recipe, tomllib.loads(read_text(path)))
        except (tomllib.TOMLDecodeError, UnshadeError) as error:
            raise UnshadeError(f"{path}: {error}") from None
        values = to_plain(_anchored(stored, path.parent))
    _merge(values, changes)
    return _anchored(fill(kind.recipe, values), Path.cwd())


def recipe_text(recipe: Any, table: str = "") -> str:
    """A TOML file that holds every setting, each with its help."""
    lines, tables = [f"[{table}]"] if table else [], []
    recipe_class: type = type(recipe)
    for option in options(recipe_class):
        value = getattr(recipe, option.name)
        if dataclasses.is_dataclass(value):
            tables.append(recipe_text(value, option.name))
            continue
        choices = f": {', '.join(option.choices)}" if option.choices else ""
        written = json.dumps(to_plain(value), ensure_ascii=False)
        entry = f"# {option.name} =" if value is None else f"{option.name} = {written}"
        lines.append(f"{entry:32}  # {option.help}{choices}")
    return "\n".join(["\n".join(lines) + "\n", *tables])


def differences(recipe: Any, other: Any, prefix: str = "") -> list[str]:
    """The settings that differ. Where files lie does not count, so a set can change machines."""
    found = []
    for name, value in vars(recipe).items():
        theirs = getattr(other, name)
        if dataclasses.is_dataclass(value):
            found += differences(value, theirs, f"{prefix}{name}.")
        elif value != theirs and not (isinstance(value, Path) and isinstance(theirs, Path)):
            found.append(f"{prefix}{name} was {to_plain(theirs)}, not {to_plain(value)}")
    return found


def _merge(values: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for name, value in changes.items():
        name, _, inner = name.partition(".")
        value = {inner: value} if inner else value
        if isinstance(value, Mapping) and isinstance(values.setdefault(name, {}), dict):
            _merge(values[name], value)
        else:
            values[name] = value


def _anchored(recipe: Any, folder: Path) -> Any:
    """The recipe with its relative paths taken from ``folder``."""
    changes = {}
    for name, value in vars(recipe).items():
        if isinstance(value, Path):
            changes[name] = (folder / value).resolve()
        elif dataclasses.is_dataclass(value):
            changes[name] = _anchored(value, folder)
    return dataclasses.replace(recipe, **changes)
