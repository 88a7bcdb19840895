"""A rendered day as a cheap webcam would record it, for tests and scores."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter, minimum_filter

from ...core.arrays import Array
from ...core.colour import grey
from ...core.preview import display_codes
from ...core.sample import Sample
from .alignment import shifted

_LENS_BLUR_PX, _DRIFT_PX = 0.6, 1.0
_MID_GREY, _WHITE_BALANCE = 0.18, 0.7
_EXPOSURE_JITTER, _BALANCE_JITTER = 0.08, 0.02
_SHOT_NOISE, _JPEG_QUALITY = 0.01, 85
_CAR_CHANCE, _CAR_SIZE_M = 0.5, np.array([1.5, 4.3])


@dataclass(frozen=True, eq=False)
class Webcam:
    day: Sample
    clock_corner: tuple[int, int]

    @classmethod
    def watching(cls, day: Sample, rng: Generator) -> Self:
        return cls(day, (int(rng.integers(2)), int(rng.integers(2))))

    def ideal(self, index: int) -> Array:
        """What the lens, automatic exposure and white balance make of a time, with no accident."""
        image = gaussian_filter(self.day.layers["images"][index], _LENS_BLUR_PX, axes=(0, 1))
        mean = image.mean(axis=(0, 1))
        return image * (grey(mean) / mean) ** _WHITE_BALANCE * (_MID_GREY / grey(mean))

    def jpegs(self, indices: Sequence[int] | Array, rng: Generator) -> list[bytes]:
        """The same with a car now and then, drift, uneven metering, noise, a clock and JPEG.

        The ideal aim and exposure are the means of these photos', as nothing else could tell them.
        """
        count = len(indices)
        turns = rng.uniform(0, 2 * np.pi, count)
        drifts = np.column_stack([np.sin(turns), np.cos(turns)]) * _DRIFT_PX
        gains = rng.normal(0, _EXPOSURE_JITTER, (count, 1)) + rng.normal(
            0, _BALANCE_JITTER, (count, 3)
        )
        drifts, gains = drifts - drifts.mean(axis=0), np.exp(gains - gains.mean(axis=0))
        return [self._jpeg(*each, rng) for each in zip(indices, drifts, gains, strict=True)]

    def _jpeg(self, index: int, drift: Array, gain: Array, rng: Generator) -> bytes:
        image = self.ideal(index)
        if rng.random() < _CAR_CHANCE:
            self._add_car(image, rng)
        image = np.moveaxis(shifted(np.moveaxis(image, 2, 0), drift), 0, 2).clip(0) * gain
        image += _SHOT_NOISE * np.sqrt(image + 0.005) * rng.standard_normal(image.shape)
        picture, file = Image.fromarray(display_codes(image)), io.BytesIO()
        self._add_clock(picture, datetime.fromisoformat(self.day.record["times"][index]))
        picture.save(file, "JPEG", quality=_JPEG_QUALITY)
        return file.getvalue()

    def clock_area(self) -> Array:
        """(H, W) booleans."""
        picture = Image.new("L", self.day.shape[::-1], 128)
        for time in self.day.record["times"]:
            self._add_clock(picture, datetime.fromisoformat(time))
        return minimum_filter(np.asarray(picture), 5) < 128

    def _add_clock(self, picture: Image.Image, time: datetime) -> None:
        font, text = ImageFont.load_default(max(9, picture.height // 30)), f"{time:%Y-%m-%d %H:%M}"
        draw = ImageDraw.Draw(picture)
        size = np.array(draw.textbbox((0, 0), "0000-00-00 00:00", font)[2:]) + (4, 3)
        left, top = (picture.size - size) * self.clock_corner
        draw.rectangle((left, top, left + size[0], top + size[1]), "black")
        draw.text((left + 2, top), text, "white", font)

    def _add_car(self, image: Array, rng: Generator) -> None:
        camera, layers = self.day.camera, self.day.layers
        assert camera
        level = np.argwhere(camera.vectors_to_world(layers["normal"])[..., 2] > 0.999)
        if len(level):
            # Towards the bottom of the frame, where a car is large enough to matter.
            row, column = level[int(len(level) * rng.uniform(0.4, 1))]
            scale = (
                camera.focal_px[0] / layers["depth"][row, column, 0]
                if camera.focal_px
                else 1 / camera.pixel_size_m
            )
            tall, wide = np.ceil(_CAR_SIZE_M * scale).astype(int)
            car = image[max(row - tall, 0) : row, column : column + wide]
            car[:] = rng.uniform(0.1, 1, 3) ** 2 * rng.uniform(0.2, 1)
            car[: tall // 3, wide // 5 : -wide // 5] *= 0.15
