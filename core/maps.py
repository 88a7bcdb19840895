"""A result as texture files, described without the libraries that write them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class Maps:
    """One OpenEXR file for each image, in the form that shader nodes expect."""

    folder: Path
    layers: dict[str, str]
    """The layer that each file holds, by the file's stem. A per-light layer has several files."""
    width: int
    height: int

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "folder": Path(record["folder"])})

    def path(self, stem: str) -> Path:
        return self.folder / f"{stem}.exr"
