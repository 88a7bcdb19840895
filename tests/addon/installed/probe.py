"""A family that the checks add to the installed catalogue. It has every kind of setting."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ..core.errors import UnshadeError, warn
from ..core.progress import report
from ..core.sample import Sample
from ..core.settings import setting
from .entry import Method, NoSettings
from .stereo.family import STEREO


@dataclass(frozen=True)
class Inner:
    depth: int = setting(1, "A nested number")


@dataclass(frozen=True)
class Everything:
    act: Literal["finish", "hang", "refuse", "crash", "need-torch"] = setting("finish", "The act")
    flag: bool = setting(True, "A switch")
    count: int = setting(3, "A whole number", 1, 2**40)
    share: float = setting(1 / 3, "A number", 0, 0.7)
    limit: float | None = setting(None, "An optional number", 0.5, advanced=True)
    rounds: int | None = setting(5, "An optional number that starts out set")
    size: tuple[int, int] = setting((4, 3), "Two whole numbers", 1)
    place: tuple[float, float] | None = setting(None, "Two optional numbers", -180, 180)
    kind: Literal["a", "b"] | None = setting(None, "An optional choice")
    maybe: bool | None = setting(None, "An optional switch")
    name: str | None = setting(None, "Optional text")
    side_file: Path | None = setting(None, "An optional path")
    inner: Inner = setting(Inner(2), "A table")


@dataclass(frozen=True)
class Exports:
    mesh: bool = setting(False, "Write a mesh")


def read(path, settings):
    return Sample({"albedo": np.full((6, 8, 3), 0.25, np.float32)})


def solve(sample, settings):
    if settings.act == "hang":
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
        report(f"Hanging {os.getpid()} {helper.pid}", 1, 4)
        time.sleep(120)
    if settings.act == "refuse":
        warn("the light is poor")
        raise UnshadeError("a file is needed: pass --side-file FILE")
    if settings.act == "crash":
        print("the last words", flush=True)
        os._exit(3)
    if settings.act == "need-torch":
        raise ModuleNotFoundError(name="torch")
    warn("take care")
    warn("take care")
    return replace(sample, record={"leaked": sorted({"PYTHONPATH", "PYTHONHOME"} & {*os.environ})})


def finish(result, settings):
    return result


def export(result, settings, folder):
    if settings.mesh:
        (folder / "mesh.ply").write_text("ply")


PROBE = replace(
    STEREO,
    name="probe",
    label="Probe",
    best="all-kinds",
    input_settings=NoSettings,
    reader="probe:read",
    output_settings=Exports,
    finisher="probe:finish",
    exporter="probe:export",
)
METHOD = Method("all-kinds", PROBE, "A probe", "None", "probe:solve", ("albedo",), Everything)
