"""stereo-net's settings. The catalogue imports this, so it must not import torch."""

from dataclasses import dataclass
from typing import Literal

from ....core.settings import setting
from ...training.settings import LearnedSettings


@dataclass(frozen=True)
class StereoNetSettings(LearnedSettings):
    invert_relief: bool = setting(False, "With estimated lights, swap bumps and dents")
    effort: Literal["auto", "full", "brief"] = setting(
        "auto", "Four refinements a pixel, or two; auto is brief above 4 megapixels", advanced=True
    )
