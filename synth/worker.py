"""A render process. It reads a job and then sample indices, a line each, and answers each line."""

import json
import os
import queue
import signal
import sys
import threading
import time
import traceback
import warnings
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from .. import __version__
from ..core.dataset import sample_path, write_sample
from ..core.errors import UnshadeWarning, explain
from ..core.settings import fill
from .kinds import find_kind


def versions() -> dict[str, str]:
    """The versions of what decides a sample's pixels, as far as it is installed."""
    found = {"unshade": __version__}
    for name, package in {"blender": "bpy", "embree": "embreex", "torch": "torch"}.items():
        for distribution in metadata.distributions(name=package):
            found.setdefault(name, distribution.version)
    return found


class Renderer:
    def __init__(self, job: dict[str, Any]) -> None:
        self.kind, self.seed, self.root = find_kind(job["kind"]), job["seed"], Path(job["root"])
        self.recipe: Any = fill(self.kind.recipe, job["recipe"])
        self.plan = self.kind.step("plan")(self.recipe)
        self.device, self.versions = "CPU", versions()
        if self.plan.uses_cycles or job["device"] != "cpu":
            from .cycles import use_device

            chosen = use_device(job["device"], job["threads"])
            self.device = chosen if self.plan.uses_cycles else "CPU"

    def write(self, index: int) -> float:
        """Render and store one sample, and return the seconds that took."""
        started = time.perf_counter()
        sample = self.kind.step("render")(self.recipe, self.plan, self.seed, index)
        record = {
            "index": index,
            "seed": self.seed,
            "split": self.plan.split(index),
            **sample.record,
            "renderer": "Cycles" if self.plan.uses_cycles else "Embree",
            "device": self.device,
            "versions": self.versions,
        }
        path = sample_path(self.root, index)
        write_sample(path, replace(sample, record=record), self.plan.half_stacks)
        return time.perf_counter() - started


def main() -> None:
    # Blender would swallow Ctrl-C mid-render; the supervisor takes it and kills us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore", UnshadeWarning)
    # Blender prints to descriptor 1 from C, so answers need a descriptor of their own.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(json.loads(line))
        os._exit(0)  # The supervisor is gone, so stop even in the middle of a render.

    threading.Thread(target=listen, daemon=True).start()
    renderer = None
    while True:
        request = requests.get()
        answer: dict[str, Any]
        try:
            if renderer is None:
                renderer = Renderer(request)
                answer = {"device": renderer.device}
            else:
                answer = {"seconds": renderer.write(request)}
        except Exception as error:
            verbose = os.environ.get("UNSHADE_TRACEBACK")
            answer = {"error": traceback.format_exc() if verbose else explain(error)}
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main()
