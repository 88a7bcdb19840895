"""The process that works for the add-on: ``python child.py FOLDER``.

FOLDER holds the request, and receives the textures and one line of JSON for each event. Standard
input is a pipe from Blender that carries nothing: when it closes, Blender has gone.

This file is launched by path, by a Python that may be too old or lack the libraries, so it needs
only the standard library until it is able to say what is wrong.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import shutil
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

REQUEST = "request.json"
EVENTS = "events.jsonl"

_OLDEST_PYTHON = (3, 11)
_PROGRESS_INTERVAL_S = 0.05
_PACKAGES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "OpenEXR": "OpenEXR",
    "OpenImageIO": "OpenImageIO",
    "PIL": "pillow",
}
"""What every method needs: the name to install, by the name to import."""


def serve(folder: Path) -> None:
    """Carry out the request. The last event is ``result`` or ``error``."""
    request = json.loads((folder / REQUEST).read_text(encoding="utf-8"))
    _die_with_parent(folder, Path(request["files"]))
    with (folder / EVENTS).open("a", encoding="utf-8") as events:

        def send(kind: str, value: Any) -> None:
            print(json.dumps([kind, value]), file=events, flush=True)

        try:
            send("result", _run(request, folder, send))
        except Exception as error:
            send("error", _explain(error))


def _run(request: dict[str, Any], folder: Path, send: Callable[[str, Any], None]) -> Any:
    from ..core.errors import UnshadeError, UnshadeWarning

    if sys.version_info < _OLDEST_PYTHON:
        wanted = ".".join(map(str, _OLDEST_PYTHON))
        raise UnshadeError(f"{sys.executable} is older than Python {wanted}: choose a newer one")

    from ..core.progress import listening
    from ..core.settings import fill_each, to_plain
    from ..methods.catalogue import find_method
    from ..methods.entry import load
    from .running import run
    from .texturing import write_maps

    unfinished: dict[str, float] = {}
    last_label, last_sent = "", 0.0

    def on_progress(label: str, done: float, total: float) -> None:
        nonlocal last_label, last_sent
        unfinished.pop(label, None)
        if done < total:
            unfinished[label] = float(done / total)
        # When a step ends, the one around it shows again.
        label, fraction = next(reversed(unfinished.items()), ("Working", 0.0))
        now = time.monotonic()
        if label != last_label or now - last_sent > _PROGRESS_INTERVAL_S:
            last_label, last_sent = label, now
            send("progress", [label, fraction])

    def on_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        if isinstance(message, UnshadeWarning):
            send("warning", str(message))

    warnings.simplefilter("always", UnshadeWarning)
    warnings.showwarning = on_warning
    method, files = find_method(request["method"]), Path(request["files"])
    with listening(on_progress):
        on_progress("Working", 0, 1)
        out = files if request["write_layers"] else None
        result = run(method.name, request["source"], out, **request["settings"])
        if out is None:
            # A mesh or a file of lights that the settings ask for is kept all the same.
            *_, output_settings = fill_each(method.settings_classes, request["settings"])
            load(method.family.exporter)(result, output_settings, files)
        maps = write_maps(result, folder / "maps")
    return {"maps": to_plain(maps), "record": result.describe()}


def _explain(error: Exception) -> str:
    from ..core.errors import UnshadeError, explain

    if not isinstance(error, UnshadeError):
        traceback.print_exc()
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return explain(error)
    absent = [name for name in _PACKAGES if importlib.util.find_spec(name) is None]
    names = dict.fromkeys(_PACKAGES.get(name, name) for name in [*absent, error.name])
    return (
        f"{sys.executable} lacks {', '.join(names)}: install what is missing there, "
        "or choose another Python in the add-on's preferences"
    )


def _die_with_parent(*unfinished: Path) -> None:
    """If Blender crashes, nobody else will stop this process or remove its folders."""
    # On Windows, a read that waits on descriptor 0 would block the loading of native libraries.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(pipe, 1)
        for folder in unfinished:
            shutil.rmtree(folder, ignore_errors=True)
        if sys.platform != "win32" and os.getpgrp() == os.getpid():
            os.killpg(os.getpid(), signal.SIGKILL)  # With whatever this process started.
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _load_package() -> None:
    """Make the copy that this file belongs to ``unshade``, whatever else is installed."""
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec = importlib.util.spec_from_file_location("unshade", here.parent / "__init__.py")
    assert spec and spec.loader
    sys.modules["unshade"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["unshade"])


if __name__ == "__main__":
    _load_package()
    importlib.import_module("unshade.workflows.child").serve(Path(sys.argv[1]))
