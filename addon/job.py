"""One child process, watched without threads and without ever waiting for it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ..core.files import write_json
from ..workflows import child


class Job:
    """Starts at once. Call ``poll`` until it is true, read the outcome, and ``close``."""

    def __init__(self, python: str, request: dict[str, Any]) -> None:
        self.step, self.fraction = "Starting", 0.0
        self.warnings: list[str] = []
        self.error = ""
        self.result: dict[str, Any] | None = None
        self._python = python
        self._unread = b""
        self._killed = False
        with ExitStack() as stack:
            folder = Path(tempfile.mkdtemp(prefix="unshade-"))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            write_json(folder / child.REQUEST, request)
            # Files, because a pipe that fills while Blender is busy would stall the child.
            (folder / child.EVENTS).touch()
            self._events = stack.enter_context((folder / child.EVENTS).open("rb", buffering=0))
            self._log = folder / "log.txt"
            self._process = stack.enter_context(
                subprocess.Popen(
                    [python, child.__file__, folder],
                    stdin=subprocess.PIPE,
                    stdout=stack.enter_context(self._log.open("wb")),
                    stderr=subprocess.STDOUT,
                    env=_environment(),
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            )
            stack.callback(self._kill)
            self._resources = stack.pop_all()

    def poll(self) -> bool:
        """Take in what the child has reported, and say whether there is a result or an error."""
        status = self._process.poll()
        if status is not None:
            self._kill()
        *lines, self._unread = (self._unread + self._events.read()).split(b"\n")
        for kind, value in map(json.loads, lines):
            if kind == "progress":
                self.step, self.fraction = value
            elif kind == "warning" and value not in self.warnings:
                self.warnings.append(value)
            elif kind == "error":
                self.error = value
            elif kind == "result":
                self.result = value
        if status is not None and self.result is None and not self.error:
            self.error = self._explain_exit(status)
        return self.result is not None or bool(self.error)

    def log(self) -> str:
        """What the child printed."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def close(self) -> None:
        """Stop the child and whatever it started, and remove the scratch files."""
        self._resources.close()

    def _kill(self) -> None:
        # Only once: later, its id may belong to another process.
        if self._killed:
            return
        self._killed = True
        if sys.platform == "win32":
            self._process.kill()
        else:
            # macOS refuses to signal a group that holds only finished processes.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        # Before its pipe closes, which the child would take for a crash.
        self._process.wait()

    def _explain_exit(self, status: int) -> str:
        if status == -9:
            return "the system stopped the job, probably for want of memory: try smaller images"
        last_line = self.log().strip().rpartition("\n")[2]
        return f"{self._python} ended with code {status} and no result. {last_line}".strip()


def _environment() -> dict[str, str]:
    """Ours, less what would point another Python at Blender's modules or colour settings."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE", "OCIO")
    }
