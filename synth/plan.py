"""What the runner needs to know about a set, whatever its kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.dataset import SPLITS
from ..core.errors import UnshadeError, warn
from ..core.files import natural_order

MAX_OBSERVATIONS = 2**28
"""Lights times pixels, in one sample."""
_SHARES = ("train",) * 8 + ("validation", "test")


@dataclass(frozen=True)
class Plan:
    layers: list[str]
    sources: dict[str, list[Path]]
    """The user's files that samples are made from, by role."""
    split_cycle: list[str]
    """Sample i belongs to the split at i modulo this list's length."""
    uses_cycles: bool
    half_stacks: bool
    memory_bytes: int
    """Roughly what one sample adds to a worker's memory."""

    def split(self, index: int) -> str:
        return self.split_cycle[index % len(self.split_cycle)]

    def files(self, role: str, index: int) -> list[Path]:
        """The files that this sample may use. No file serves two splits."""
        files = self.sources[role]
        if set(self.split_cycle) != set(SPLITS):
            return files
        held = max(1, len(files) // 10)
        # Every tenth rather than the last ones, since folders are often sorted by kind.
        step = len(files) // held
        validation, test = files[step - 2 :: step][:held], files[step - 1 :: step][:held]
        if self.split(index) != "train":
            return validation if self.split(index) == "validation" else test
        kept_back = {*validation, *test}
        return [file for file in files if file not in kept_back]


def split_cycle(sources: dict[str, list[Path]], group: int) -> list[str]:
    """Eight parts training to one each of validation and test, in whole groups of samples."""
    for role, files in sources.items():
        if len(files) < len(SPLITS):
            warn(f"with fewer than three {role}, every sample is in the train split")
            return ["train"]
    return [split for split in _SHARES for _ in range(group)]


def find_files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """The matching files in a folder and those below it, in an order that all machines share."""
    if not folder.is_dir():
        raise UnshadeError(f"there is no folder {folder}")
    found = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes and path.is_file() and not path.name.startswith(".")
    ]
    if not found:
        raise UnshadeError(f"{folder} holds no {', '.join(suffixes)} files")
    return sorted(sorted(found), key=natural_order)
