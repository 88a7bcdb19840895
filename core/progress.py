"""Progress reports, which reach whoever listens without being passed through every call."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, float, float], None]
"""Receives a step's label, the amount done and the total. A step ends when they are equal."""

_listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the reports made inside this block to ``listener``, or to nobody."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(label: str, done: float, total: float) -> None:
    if listener := _listener.get():
        listener(label, done, total)


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, reporting each. ``total`` is needed when they have no length."""
    if total is None:
        assert isinstance(items, Sized)
        total = len(items)
    try:
        for done, item in enumerate(items):
            report(label, done, total)
            yield item
    finally:
        report(label, total, total)
