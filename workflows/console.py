"""Progress bars in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..core.progress import listening

_BAR_DELAY_S = 0.3
_LOG_INTERVAL_S = 10


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the progress of the work inside this block on standard error."""
    last_shown = time.monotonic()
    bars: Any = None
    tasks: dict[str, int] = {}

    def log(label: str, done: float, total: float) -> None:
        nonlocal last_shown
        if 0 < done < total and time.monotonic() - last_shown > _LOG_INTERVAL_S:
            last_shown = time.monotonic()
            print(f"{label}: {done:.0f} of {total:.0f}", file=sys.stderr, flush=True)

    def draw(label: str, done: float, total: float) -> None:
        nonlocal bars
        if done >= total:
            if label in tasks:
                bars.remove_task(tasks.pop(label))
            if bars and not tasks:
                bars = None
                shown.close()
        elif time.monotonic() - last_shown > _BAR_DELAY_S:
            from rich.console import Console
            from rich.progress import Progress

            bars = bars or shown.enter_context(
                Progress(console=Console(stderr=True), transient=True)
            )
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)

    with ExitStack() as shown, listening(draw if sys.stderr.isatty() else log):
        yield
