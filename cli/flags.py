"""Command-line flags made from settings classes."""

import argparse
import re
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, NoReturn

from ..core.errors import UnshadeError
from ..core.settings import options


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and hands on only the flags that were typed."""

    def __init__(self, command: str, description: str, **more: Any) -> None:
        super().__init__(
            f"unshade {command}".strip(),
            description=description,
            argument_default=argparse.SUPPRESS,
            conflict_handler="resolve",
            allow_abbrev=False,
            **more,
        )

    def error(self, message: str) -> NoReturn:
        raise UnshadeError(f"{message} (see {self.prog} --help)")

    def add_overwrite(self) -> None:
        self.add_argument("--overwrite", action="store_true", help="Replace files in the way")

    def add_settings(self, settings_class: type, title: str, prefix: str = "") -> None:
        """One flag a field. Values stay text, for the settings to convert and check."""
        group = self.add_argument_group(title)
        for option in options(settings_class):
            if is_dataclass(option.kind):
                self.add_settings(option.kind, option.name, f"{prefix}{option.name}.")
                continue
            flag = "--" + (prefix + option.name).replace("_", "-")
            text = option.help.replace("%", "%%")
            if option.default not in (None, ""):
                text += f" (default: {option.default})"
            if option.kind is bool:
                group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
                continue
            word = {int: "N", float: "X", Path: "PATH"}.get(option.kind, "TEXT")
            shown = "|".join(option.choices) or ",".join([word] * (option.length or 1))
            group.add_argument(flag, metavar=shown, help=text)

    def values(self, arguments: list[str]) -> dict[str, Any]:
        joined: list[str] = []
        for word in arguments:
            # argparse would take a value such as -1,0,1 for a flag.
            if joined and re.match(r"-[0-9.]", word) and re.fullmatch(r"--[a-z-]+", joined[-1]):
                word = f"{joined.pop()}={word}"
            joined.append(word)
        return vars(self.parse_args(joined))


def leading_name(arguments: list[str]) -> str | None:
    """The method or kind that comes first, and decides which flags follow."""
    return arguments[0] if arguments and not arguments[0].startswith("-") else None
