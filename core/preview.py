"""Layers made viewable, singly or on a contact sheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from .arrays import Array
from .colour import linear_to_srgb, quantise
from .images import write_image
from .layers import LAYERS

_MEASURED_PIXELS = 200_000
_SRGB_CODES = quantise(linear_to_srgb(np.linspace(0, 1, 2**16)), 8)
_CAPTION_PX, _GAP_PX = 20, 4


def preview(name: str, layer: Array, mask: Array) -> Array:
    """An 8-bit picture of one (H, W, C) layer. Only masked pixels set its range."""
    kind = LAYERS[name].kind
    step = max(1, int((mask.size / _MEASURED_PIXELS) ** 0.5))
    inside = layer[::step, ::step][mask[::step, ::step]]
    if kind == "direction":
        shown = layer * 0.5 + 0.5
        shown[~mask] = (0.5, 0.5, 1)
        return quantise(shown, 8)
    if kind == "picture":
        return display_codes(layer)
    if kind == "fraction" or not inside.size:
        return quantise(layer, 8)
    if kind == "length":
        low, high = inside.min(), inside.max()
        return quantise((layer - low) / ((high - low) or 1) * mask[..., None], 8)
    white = float(np.percentile(inside, 99)) or 1.0
    if kind == "amount":
        return quantise(layer / white, 8)
    return display_codes(layer / (max(white, 1) if kind == "reflectance" else white))


def display_codes(linear: Array) -> Array:
    """8-bit sRGB, with white at 1."""
    return _SRGB_CODES[quantise(linear, 16)]


def write_contact_sheet(
    path: Path, rows: Sequence[Mapping[str, Array]], tile_px: int = 160
) -> None:
    """Lay out rows of 8-bit pictures, each under its caption."""
    step_x, step_y = tile_px + _GAP_PX, tile_px + _CAPTION_PX + _GAP_PX
    size = (step_x * max(map(len, rows)) + _GAP_PX, step_y * len(rows))
    sheet = Image.new("RGB", size, "#202020")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    for row_index, row in enumerate(rows):
        for column, (caption, codes) in enumerate(row.items()):
            left, top = _GAP_PX + column * step_x, row_index * step_y
            picture = Image.fromarray(codes if codes.shape[2] == 3 else codes[..., 0])
            sheet.paste(ImageOps.pad(picture, (tile_px, tile_px)), (left, top + _CAPTION_PX))
            draw.text((left, top + 4), caption, fill="#e0e0e0", font=font)
    write_image(path, np.asarray(sheet), "srgb")
