"""Photos held as stored, since 24 large ones would not fit in memory as floats."""

from dataclasses import dataclass, replace
from typing import Any, Self

from .arrays import Array
from .colour import Response, decode


@dataclass(frozen=True, eq=False)
class Stack:
    """Reads like an (N, H, W, 3) linear float32 array, and decodes only the part indexed."""

    codes: Array
    response: Response

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Array:
        return decode(self.codes[index], self.response)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self[...].astype(dtype or "float32", copy=False)

    def take(self, indices: Array, axis: int = 0) -> Self:
        """Some of the photos, still undecoded."""
        return replace(self, codes=self.codes.take(indices, axis))
