"""The ``.binary`` tables of the MERL BRDF database (Matusik et al. 2003)."""

from pathlib import Path

import numpy as np

from .arrays import Array
from .errors import UnshadeError

SHAPE = (90, 90, 180)
CHANNEL_SCALES = np.array([1, 1.15, 1.66]) / 1500
_HEADER_BYTES = 12
_FILE_BYTES = _HEADER_BYTES + 8 * 3 * 90 * 90 * 180


def read_merl(path: Path) -> Array:
    """A (90, 90, 180, 3) table in 1/sr. Cells that were not measured hold zero."""
    if path.stat().st_size != _FILE_BYTES or tuple(np.fromfile(path, "<i4", 3)) != SHAPE:
        raise UnshadeError(f"{path} is not a whole MERL table of {_FILE_BYTES:,} bytes")
    stored = np.fromfile(path, "<f8", offset=_HEADER_BYTES).reshape(3, *SHAPE)
    table = np.multiply(np.moveaxis(stored, 0, -1), CHANNEL_SCALES, dtype=np.float32, order="C")
    if not np.isfinite(table).all():
        raise UnshadeError(f"{path} holds values that are not finite numbers")
    return np.maximum(table, 0, out=table)
