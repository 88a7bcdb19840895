"""The entry point: picks a command, and turns failures into one line."""

import argparse
import atexit
import gc
import os
import sys
import warnings
from importlib import import_module
from typing import Any

from .. import __version__
from ..core.errors import UnshadeWarning, explain
from .flags import Parser

# Each is a module here with a main(arguments), imported only when it runs.
COMMANDS = {
    "demo": "render an object, solve it, score it and texture it",
    "list": "show the methods",
    "synth": "render a data set with ground truth",
    "check": "prove a data set complete and consistent",
    "export": "write a data set in a public layout",
    "run": "run a method on photos",
    "calibrate": "measure a rig's lights and save them",
    "height": "turn a normal map into height and a mesh",
    "relight": "show a solved capture under new lights",
    "eval": "score methods against a data set's truth",
    "train": "train a learned method",
}


def launch() -> int:
    """``main`` for a process of its own, where sweeping torch's objects would cost 0.4 s."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    return main()


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = Parser(
        "",
        "Take light out of pictures and put new light in.",
        epilog="commands:\n" + "\n".join(f"  {name:11}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.add_argument("--version", action="version", version=f"unshade {__version__}")
    try:
        command = parser.parse_args(arguments[:1] or ["--help"]).command
        from ..workflows.console import progress_bars

        with warnings.catch_warnings(), progress_bars():
            _print_warnings_plainly()
            return import_module(f".{command}", __package__).main(arguments[1:]) or 0
    except KeyboardInterrupt:
        print("unshade: stopped", file=sys.stderr)
        return 130
    except Exception as error:
        if os.environ.get("UNSHADE_TRACEBACK"):
            raise
        print(f"unshade: {explain(error)}", file=sys.stderr)
        return 1


def _print_warnings_plainly() -> None:
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            print(f"unshade: warning: {message}", file=sys.stderr)

    warnings.simplefilter("always", UnshadeWarning)
    warnings.showwarning = show
