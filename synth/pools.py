"""Where samples are rendered: in this machine's processes, or on a Dask cluster."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import Any

from ..core.errors import UnshadeError
from .supervisor import Outcome, Supervisor

Submit = Callable[[int], Future[Outcome]]

_CONNECT_TIMEOUT_S = 10

_cluster_supervisors: dict[str, Supervisor] = {}
"""Inside a Dask worker: each run's processes, which outlive single tasks."""


@contextmanager
def local_pool(job: dict[str, Any], workers: int) -> Iterator[Submit]:
    supervisor, threads = Supervisor(job), ThreadPoolExecutor(workers)
    try:
        yield lambda index: threads.submit(supervisor.render, index)
    finally:
        supervisor.stop()
        threads.shutdown(cancel_futures=True)


@contextmanager
def cluster_pool(job: dict[str, Any], address: str) -> Iterator[Submit]:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise UnshadeError("--cluster needs Dask: install Unshade's cluster extra") from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise UnshadeError(f"no Dask scheduler answers at {address}") from None
    run = secrets.token_hex(8)
    with client:
        executor = client.get_executor(pure=False)
        try:
            yield lambda index: executor.submit(_render_on_cluster, run, job, index)
        finally:
            executor.shutdown(wait=False)
            client.run(_end_on_cluster, run, on_error="ignore")


def outcomes(submit: Submit, indices: Iterable[int], ahead: int) -> Iterator[Outcome]:
    """Outcomes as they finish, with no more than ``ahead`` samples handed out at once."""
    waiting = iter(indices)
    running = {submit(index) for index in islice(waiting, ahead)}
    while running:
        # The timeout lets Ctrl-C through on Windows.
        finished, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
        yield from (future.result() for future in finished)
        running |= {submit(index) for index in islice(waiting, len(finished))}


def _render_on_cluster(run: str, job: dict[str, Any], index: int) -> Outcome:
    return _cluster_supervisors.setdefault(run, Supervisor(job)).render(index)


def _end_on_cluster(run: str) -> None:
    # A stopped supervisor stays behind, so that a task which starts late renders nothing.
    _cluster_supervisors.setdefault(run, Supervisor({})).stop()
