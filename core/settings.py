"""Settings declared once, as frozen dataclasses, for flags, panels, recipes and the manual.

A field may be a bool, int, float, str, Path, Literal of strings or tuple of numbers, any of those
or None, or another settings class.
"""

import dataclasses
import difflib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from .errors import UnshadeError

Settings = TypeVar("Settings")
_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", Path: "a path"}


def setting(
    default: Any,
    help: str,
    low: float | None = None,
    high: float | None = None,
    *,
    advanced: bool = False,
) -> Any:
    """A dataclass field with its help text and inclusive range. Panels fold advanced ones away."""
    metadata = {"help": help, "low": low, "high": high, "advanced": advanced}
    return dataclasses.field(default=default, metadata=metadata)


advanced = partial(setting, advanced=True)


@dataclass(frozen=True)
class Option:
    """What an interface needs to know about one field."""

    name: str
    kind: type
    default: Any
    optional: bool = False
    choices: tuple[str, ...] = ()
    length: int = 0
    """For a tuple, how many values of ``kind`` it holds."""
    help: str = ""
    low: float | None = None
    high: float | None = None
    advanced: bool = False


@cache
def options(settings_class: type) -> tuple[Option, ...]:
    """Describe each field of a settings class."""
    hints = get_type_hints(settings_class)
    defaults = settings_class()
    described = []
    for field in dataclasses.fields(settings_class):
        kind, shape = hints[field.name], dict(field.metadata)
        if get_origin(kind) in (Union, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
            shape["optional"] = True
        if get_origin(kind) is Literal:
            kind, shape["choices"] = str, get_args(kind)
        elif get_origin(kind) is tuple:
            kind, shape["length"] = get_args(kind)[0], len(get_args(kind))
        described.append(Option(field.name, kind, getattr(defaults, field.name), **shape))
    return tuple(described)


def fill(settings_class: type[Settings], values: Mapping[str, Any], prefix: str = "") -> Settings:
    """Build checked settings from plain values or their spellings on a command line."""
    (settings,) = fill_each([settings_class], values, prefix)
    return settings


def fill_each(classes: Sequence[type], values: Mapping[str, Any], prefix: str = "") -> list[Any]:
    """Give each class the values that it names, and refuse those that none does."""
    known = [option.name for settings_class in classes for option in options(settings_class)]
    for name in values:
        if name not in known:
            raise UnshadeError(f"there is no setting {prefix}{name}{suggest(name, known)}")
    return [
        settings_class(
            **{
                option.name: _convert(option, values[option.name], prefix + option.name)
                for option in options(settings_class)
                if option.name in values
            }
        )
        for settings_class in classes
    ]


def suggest(name: str, known: Sequence[str]) -> str:
    """The end of a message about an unknown name."""
    if close := difflib.get_close_matches(name, known, n=1):
        return f"; did you mean {close[0]}?"
    return f"; choose from {', '.join(known)}" if known else ""


def to_plain(value: Any) -> Any:
    """Settings, paths and arrays as values that JSON can hold."""
    if dataclasses.is_dataclass(value):
        return {f.name: to_plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _convert(option: Option, value: Any, label: str) -> Any:
    if value is None and option.optional:
        return None
    if dataclasses.is_dataclass(option.kind):
        if not isinstance(value, Mapping):
            raise UnshadeError(f"{label} must be a table of settings, not {value!r}")
        return fill(option.kind, value, f"{label}.")
    if not option.length:
        return _convert_one(option, value, label)
    parts = re.split("[,xX]", value) if isinstance(value, str) else to_plain(value)
    parts = parts if isinstance(parts, list) else [parts]
    if len(parts) not in (1, option.length):
        raise UnshadeError(f"{label} takes {option.length} numbers, not {value!r}")
    converted = tuple(_convert_one(option, part, label) for part in parts)
    return converted * option.length if len(converted) == 1 else converted


def _convert_one(option: Option, value: Any, label: str) -> Any:
    if option.choices:
        if str(value).lower() not in option.choices:
            raise UnshadeError(f"{label} is one of {', '.join(option.choices)}, not {value!r}")
        return str(value).lower()
    try:
        converted = option.kind(value)
        if (
            (option.kind is bool) != isinstance(value, bool)
            or (option.kind is int and isinstance(value, float) and converted != value)
            or (option.kind is float and not math.isfinite(converted))
        ):
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        wanted = _KIND_NAMES.get(option.kind, "text")
        raise UnshadeError(f"{label} must be {wanted}, not {value!r}") from None
    if option.low is not None and converted < option.low:
        raise UnshadeError(f"{label} must be at least {option.low}, not {value}")
    if option.high is not None and converted > option.high:
        raise UnshadeError(f"{label} must be at most {option.high}, not {value}")
    return converted.expanduser() if isinstance(converted, Path) else converted
