"""Reuse of examples that cost more to make than to learn from."""

from collections.abc import Callable
from typing import Generic, TypeVar

from .randomness import Random

Example = TypeVar("Example")
_FIRST_EXAMPLES = 16


class Window(Generic[Example]):
    """Draws from the latest ``size`` examples of an endless series, which grows with each step.

    An example depends only on its index, so a resumed run draws what an unbroken one would.
    """

    def __init__(self, make: Callable[[int], Example], size: int, new_per_step: float) -> None:
        self.make, self.size, self.new_per_step = make, size, new_per_step
        self._held: dict[int, tuple[int, Example]] = {}

    def draw(self, random: Random, step: int) -> Example:
        newest = _FIRST_EXAMPLES + int(step * self.new_per_step)
        index = random.integer(max(0, newest - self.size + 1), newest)
        slot = index % self.size
        if slot not in self._held or self._held[slot][0] != index:
            self._held[slot] = index, self.make(index)
        return self._held[slot][1]
