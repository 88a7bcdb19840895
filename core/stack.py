"""Photos held as stored, since 24 large ones would not fit in memory as floats."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .arrays import Array
from .colour import Response, decode


@dataclass(frozen=True, eq=False)
class Stack:
    """Reads like an (N, H, W, 3) linear float32 array, and decodes only the part indexed."""

    codes: Array
    response: Response
    ambient: Array | None = None
    """(H, W, 3) linear light that is taken off every photo."""
    gain: Array | None = None
    """(N, knots, W, 3) factors, at evenly spaced heights from the first row to the last."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Array:
        values = decode(self.codes[index], self.response)
        if self.ambient is not None:
            values = np.maximum(values - self._spread(self.ambient, index), 0)
        return values if self.gain is None else values * self._gain_at(self.gain, index)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self[...].astype(dtype or "float32", copy=False)

    def take(self, indices: Array, axis: int = 0) -> Self:
        """Some of the photos, still undecoded."""
        gain = None if self.gain is None else self.gain.take(indices, axis)
        return replace(self, codes=self.codes.take(indices, axis), gain=gain)

    def _spread(self, values: Array, index: Any) -> Array:
        return np.broadcast_to(values, self.shape)[index]

    def _gain_at(self, gain: Array, index: Any) -> Array:
        count, knots, width, _ = gain.shape
        place = np.linspace(0, knots - 1, self.shape[1], dtype=np.float32)[:, None, None]
        above, row_size = np.minimum(place.astype(np.intp), knots - 2), width * 3
        row_starts = (np.arange(count)[:, None, None, None] * knots + above) * row_size
        within_row = np.arange(row_size).reshape(width, 3)
        cells = self._spread(row_starts, index) + self._spread(within_row, index)
        upper, lower = gain.ravel()[cells], gain.ravel()[row_size:][cells]
        return upper + (lower - upper) * self._spread((place - above).astype(np.float32), index)
