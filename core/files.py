"""Writing files so that a crash leaves no half of one, and nothing is replaced unasked."""

import json
import re
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import UnshadeError
from .settings import to_plain

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which becomes ``path`` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(4)}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def staged_folder(out: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder whose files move into ``out`` once all of them are written."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=out) as scratch:
        yield Path(scratch)
        files = [path for path in Path(scratch).rglob("*") if path.is_file()]
        moves = {out / path.relative_to(scratch): path for path in files}
        refuse_existing(moves, overwrite)
        for target, source in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)


def refuse_existing(paths: Iterable[Path], overwrite: bool) -> None:
    for path in paths:
        if not overwrite and path.exists():
            raise UnshadeError(f"{path} exists: choose another place, or pass --overwrite")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(to_plain(value), indent=1, ensure_ascii=False) + "\n")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UnshadeError(f"{path} is not UTF-8 text: save it again as UTF-8") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UnshadeError(f"{path} is damaged: {error}") from None


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts ``2.png`` before ``10.png``, whatever the letter case."""
    parts = re.split(r"([0-9]+)", path.as_posix().casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
