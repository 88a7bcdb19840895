"""How a set is made, as opposed to what is in it."""

from dataclasses import dataclass
from typing import Literal

from ..core.errors import UnshadeError
from ..core.settings import setting

DEFAULT_COUNT = 10


@dataclass(frozen=True)
class RunSettings:
    count: int | None = setting(
        None, f"Samples in the set (default: as before, else {DEFAULT_COUNT})", 1, 10_000_000
    )
    seed: int = setting(0, "Sets with different seeds share no sample", 0, 2**32 - 1)
    workers: int | None = setting(None, "Render processes (default: one a core)", 1, 1024)
    shard: str = setting("0/1", "As I/N: render only samples I, I+N, I+2N and so on")
    device: Literal["cpu", "gpu", "cuda", "optix", "hip", "metal", "oneapi"] = setting(
        "cpu", "The Cycles back end; gpu takes the first that works"
    )
    cluster: str | None = setting(None, "The address of a Dask scheduler to render on")
    dry_run: bool = setting(False, "Estimate time and disk from a trial, and write nothing")

    @property
    def shard_numbers(self) -> tuple[int, int]:
        part, _, parts = self.shard.partition("/")
        if not (part.isdecimal() and parts.isdecimal() and int(part) < int(parts)):
            raise UnshadeError(f"a shard is I/N with I from 0 to N-1, not {self.shard!r}")
        return int(part), int(parts)
