"""Render processes, kept between samples and replaced when they crash."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..core.errors import UnshadeError

_ATTEMPTS = 3
# Workers, not threads, fill the cores; one thread also keeps sums in a fixed order.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Outcome:
    index: int
    seconds: float = 0.0
    device: str = ""
    error: str | None = None


class _CrashError(Exception):
    pass


class _Process:
    def __init__(self) -> None:
        self.device: str | None = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | _ONE_THREAD,
            text=True,
        )

    def ask(self, request: Any) -> dict[str, Any]:
        assert self.popen.stdin and self.popen.stdout
        with suppress(OSError):  # A dead process shows as a missing answer.
            print(json.dumps(request), file=self.popen.stdin, flush=True)
        if (answer := self.popen.stdout.readline()).endswith("\n"):
            return json.loads(answer)
        code = self.popen.wait()
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise _CrashError(f"the render process ended with code {code}. {last_words}".strip())

    def close(self) -> None:
        self.popen.kill()
        with suppress(OSError), self._log, self.popen:
            pass


class Supervisor:
    """Renders one job's samples, with as many processes as there are threads calling it."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def render(self, index: int) -> Outcome:
        """One sample's outcome. A job that cannot start at all raises ``UnshadeError``."""
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._stopped:
                    return Outcome(index, error="stopped")
                process = self._idle.pop() if self._idle else _Process()
                self._busy.add(process)
            sound = False
            try:
                if process.device is None:
                    greeting = process.ask(self.job)
                    if "error" in greeting:
                        raise UnshadeError(greeting["error"])
                    process.device = str(greeting["device"])
                outcome = Outcome(index, device=process.device, **process.ask(index))
                sound = True
                return outcome
            except _CrashError as crash:
                outcome = Outcome(index, error=str(crash))
            finally:
                self._release(process, sound)
        return outcome

    def stop(self) -> None:
        """End every process now. Calls that are under way return an error."""
        with self._lock:
            self._stopped = True
            for process in self._busy:
                process.popen.kill()
            while self._idle:
                self._idle.pop().close()

    def _release(self, process: _Process, sound: bool) -> None:
        with self._lock:
            self._busy.discard(process)
            if sound and not self._stopped:
                self._idle.append(process)
            else:
                process.close()
