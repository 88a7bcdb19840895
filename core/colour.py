"""Transfer curves. Inside the package, colour is linear RGB."""

from functools import cache
from typing import Literal

import numpy as np

from .arrays import Array

Response = Literal["linear", "srgb"] | float
"""How stored values relate to light: a named curve, or the exponent that makes them linear."""

ColourSpace = Literal["auto", "linear", "srgb"]
"""What a user can ask for."""

GREY_WEIGHTS = np.array([0.2989, 0.5870, 0.1140], np.float32)
"""Rec. 601, as in the photometric-stereo literature's published scores."""


def srgb_to_linear(encoded: Array) -> Array:
    curve = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curve)


def linear_to_srgb(linear: Array) -> Array:
    curve = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, linear * 12.92, curve)


def grey(rgb: Array) -> Array:
    """Brightness, with the last axis dropped."""
    return rgb @ GREY_WEIGHTS


def decode(codes: Array, response: Response) -> Array:
    """Stored values as new linear float32 ones. Whole numbers span 0 to 1."""
    if codes.dtype.kind == "u":
        top = np.iinfo(codes.dtype).max
        if response == "linear":
            return np.divide(codes, np.float32(top), dtype=np.float32)
        return _decoding_table(top, response)[codes]
    values = codes.astype(np.float32)
    if response == "linear":
        return values
    return srgb_to_linear(values) if response == "srgb" else np.maximum(values, 0) ** response


def quantise(values: Array, bits: int) -> Array:
    """Values in 0..1 as the nearest 8-bit or 16-bit codes."""
    codes = np.clip(values, 0, 1) * (2**bits - 1) + 0.5
    return codes.astype(np.uint8 if bits == 8 else np.uint16)


@cache
def _decoding_table(top: int, response: Response) -> Array:
    return decode(np.linspace(0, 1, top + 1), response)
