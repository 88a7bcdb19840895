"""The one run in progress, from its start to its undo step, and the report that it leaves."""

import atexit
import itertools
import re
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ..core.errors import UnshadeError, explain
from ..core.settings import to_plain
from ..methods.entry import Method
from .choices import chosen_method, family_choices, settings_groups
from .job import Job
from .preferences import EXTENSION, find_python
from .properties import absolute_path, all_options, label, read_settings
from .results import Destination

_POLL_INTERVAL_S = 0.1
_STEM_BYTES = 24
"""Leaves room for the method and the layer in Blender 4's 63-byte names."""


@dataclass(frozen=True)
class Run:
    name: str
    method: Method
    job: Job
    destination: Destination
    files: Path
    """A new folder for what the method writes, removed unless the run succeeds and fills it."""

    @property
    def has_files(self) -> bool:
        return self.job.result is not None and any(self.files.glob("*"))

    def close(self) -> None:
        self.job.close()
        if not self.has_files:
            shutil.rmtree(self.files, ignore_errors=True)


@dataclass(frozen=True)
class Report:
    text: str = ""
    failed: bool = False
    warnings: list[str] = field(default_factory=list)
    files: Path | None = None
    has_material: bool = False


current: Run | None = None
report = Report()


def check_ready(context: bpy.types.Context) -> None:
    """Raise the reason why a run cannot start, if there is one."""
    if current is not None:
        raise UnshadeError("A method is already running")
    find_python(context)
    method = chosen_method(context.scene)
    if not family_choices(context.scene).source.strip(' "'):
        wanted = method.family.input_help
        raise UnshadeError(f"Choose the input: {wanted[:1].lower()}{wanted[1:]}")
    Destination.chosen(context)


def start(context: bpy.types.Context) -> None:
    """Launch the chosen method and return. A timer sees to the rest."""
    global current, report
    scene, method = context.scene, chosen_method(context.scene)
    source, out = absolute_path(family_choices(scene).source), absolute_path(scene.unshade.out)
    assert source is not None
    settings: dict[str, Any] = {}
    for group, described in settings_groups(scene):
        values = read_settings(group, described)
        # Only what was changed, as on the command line: a name may have two defaults.
        settings |= {
            option.name: values[option.name]
            for option in described
            if to_plain(values[option.name]) != to_plain(option.default)
        }
    python, destination = find_python(context), Destination.chosen(context)
    name = f"{source.stem.encode()[:_STEM_BYTES].decode(errors='ignore')} {method.name}"
    files = _new_folder(out or _default_out(), name)
    request = {
        "method": method.name,
        "source": source,
        "settings": settings,
        "files": files,
        "write_layers": out is not None,
    }
    try:
        current, report = Run(name, method, Job(python, request), destination, files), Report()
    except OSError:
        files.rmdir()
        raise
    bpy.app.timers.register(tick, first_interval=_POLL_INTERVAL_S)
    _redraw()


def wait() -> None:
    """Block until the run is over, for scripts: timers do not run while one does."""
    while current is not None and not current.job.poll():
        time.sleep(_POLL_INTERVAL_S / 10)
    if current is not None:
        _finish(current)


def cancel() -> None:
    if current is not None:
        _end(Report("Cancelled"))


def fail(error: Exception) -> None:
    _end(Report(_sentence(explain(error)), failed=True))


def _reason_to_hold(context: bpy.types.Context) -> str:
    """Why a result must wait: added now, it would tangle with another undo step or a render."""
    if context.mode != "OBJECT":
        return "Waiting for Object Mode"
    busy = any(
        operator.bl_options & {"UNDO", "BLOCKING"}
        for window in context.window_manager.windows
        for operator in window.modal_operators
    )
    if busy:
        return "Waiting for the tool in use"
    rendering = bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE")
    return "Waiting for the render" if rendering else ""


def tick() -> float | None:
    """The timer: show progress, and collect the outcome once there is one."""
    if current is None:
        return None
    shown = current.job.step, current.job.fraction
    if current.job.poll():
        hold = "" if current.job.error else _reason_to_hold(bpy.context)
        if not hold:
            _finish(current)
            return None
        current.job.step, current.job.fraction = hold, 1.0
    if shown != (current.job.step, current.job.fraction):
        _redraw()
    return _POLL_INTERVAL_S


def _finish(run: Run) -> None:
    warnings = [_for_panel(warning, run.method) for warning in run.job.warnings]
    if run.job.result is None:
        print(run.job.log(), end="")  # A traceback belongs in Blender's console.
        _end(Report(_for_panel(run.job.error, run.method), True, warnings))
        return
    files = run.files if run.has_files else None
    try:
        added = run.destination.receive(run.name, run.job.result)
    except Exception as error:
        _end(Report(_sentence(explain(error)), True, warnings, files))
        raise
    _end(Report(added, False, warnings, files, run.destination.target != "IMAGES"))
    bpy.ops.ed.undo_push(message=f"Unshade {run.method.name}")


def _end(outcome: Report) -> None:
    global current, report
    run, current, report = current, None, outcome
    if run is not None:
        run.close()
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    _redraw()


def _default_out() -> Path:
    if not (folder := bpy.utils.extension_path_user(EXTENSION, path="exports", create=True)):
        raise UnshadeError("Blender's user folder is not writable: choose a folder in Save To")
    return Path(folder)


def _new_folder(parent: Path, name: str) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    numbered = (parent / f"{name} {number}" for number in itertools.count(2))
    folder = next(path for path in itertools.chain([parent / name], numbered) if not path.exists())
    folder.mkdir()
    return folder


def _for_panel(message: str, method: Method) -> str:
    """A message with flags, such as ``--mask FILE``, renamed as the panel's fields."""
    for option in all_options(*method.settings_classes):
        flag = rf"(?<![^\s(])--{option.name.replace('_', '-')}(?![\w/\\-])( [A-Z]{{3,}}\b)?"
        message = re.sub(flag, f'"{label(option.name)}"', message)
    return _sentence(message)


def _sentence(message: str) -> str:
    """With a capital, unless it starts with a file's name."""
    return message[:1].upper() + message[1:] if message.partition(" ")[0].isalpha() else message


def _redraw() -> None:
    for manager in getattr(bpy.data, "window_managers", ()):  # Hidden while add-ons register.
        for window in manager.windows:
            for area in window.screen.areas:
                for region in area.regions:
                    if region.type == "UI":
                        region.tag_redraw()


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    _end(Report())


def _at_exit() -> None:
    """The bpy module exits without unregistering, and its data may be gone by now."""
    if current is not None:
        current.close()


def register() -> None:
    bpy.app.handlers.load_pre.append(_forget)
    atexit.register(_at_exit)


def unregister() -> None:
    _forget()
    atexit.unregister(_at_exit)
    bpy.app.handlers.load_pre.remove(_forget)
