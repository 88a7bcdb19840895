"""Parallel work on the CPU."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch

Map = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]
# Python's lock is held for about a sixth of each task, so further threads would only wait.
_MOST_WORKERS = 6


@contextmanager
def workers(device: torch.device) -> Iterator[Map]:
    """Yield a parallel map. Each core takes whole tasks, whose steps are too small to share."""
    threads = torch.get_num_threads()
    count = min(threads, _MOST_WORKERS) if device.type == "cpu" else 1
    pool = ThreadPoolExecutor(
        count, initializer=torch.set_num_threads, initargs=(threads // count,)
    )
    try:
        yield lambda task, items: list(pool.map(torch.inference_mode()(task), items))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
