"""The recipe of an outdoor set. A pair of numbers is a range to draw from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from numpy.random import Generator

from ...core.settings import setting

Range = tuple[float, float]


def draw(limits: Range, rng: Generator) -> float:
    return rng.uniform(min(limits), max(limits))


@dataclass(frozen=True)
class DayRecipe:
    location: tuple[float, float] | None = setting(
        None, "Latitude and longitude; by default each day draws its own", -180, 180
    )
    date: str | None = setting(None, "As 2025-03-20; by default each day draws its own")
    step_minutes: float = setting(60.0, "Time between pictures", 1, 360)
    lowest_sun_deg: float = setting(10.0, "Only times when the sun is at least this high", 1, 89)


@dataclass(frozen=True)
class SkyRecipe:
    model: Literal["uniform", "physical"] = setting(
        "uniform", "One colour all over, or Blender's sky texture"
    )
    haze: Range = setting((0.3, 2.0), "Dust in the air; 1 is Blender's default", 0, 10)
    sun_colour: tuple[float, float, float] | None = setting(
        None, "Hold the sun at this linear RGB all day", 0, 1000
    )
    colour: tuple[float, float, float] | None = setting(
        None, "Hold a uniform sky at this linear RGB all day", 0, 1000
    )


@dataclass(frozen=True)
class SceneRecipe:
    blend: Path | None = setting(None, "Use this .blend's scene and camera instead of a town")
    north_deg: float = setting(0.0, "Where north is in it, clockwise from +y", -360, 360)
    finish: Literal["matte", "glossy"] = setting("matte", "Whether windows, cars and roofs shine")
    built_share: Range = setting((0.45, 0.8), "Share of the plots with a building", 0, 1)
    trees: Range = setting((0.8, 2.0), "Trees on each plot, on average", 0, 10)


@dataclass(frozen=True)
class CameraRecipe:
    height_m: Range = setting((9.0, 20.0), "Above the town's ground", 1, 500)
    fov_deg: Range = setting((45.0, 65.0), "The angle that the frame's width spans", 5, 120)
    horizon: Range = setting((0.15, 0.35), "Share of the frame above the horizon", -2, 0.9)
    heading_deg: Range = setting((0.0, 360.0), "The bearing along which it looks", -360, 360)


@dataclass(frozen=True)
class OutdoorRecipe:
    size: tuple[int, int] = setting((240, 160), "Width and height in pixels, as WxH", 8, 8192)
    samples: int = setting(16, "Cycles samples a pixel; the sky basis has 8 times more", 1, 65536)
    bounces: int = setting(3, "Most bounces of indirect light", 0, 32)
    smooth: bool = setting(True, "Average the noise of bounced and physical sky light away")
    precision: Literal["half", "float"] = setting("half", "How per-light layers are stored")
    day: DayRecipe = field(default_factory=DayRecipe)
    sky: SkyRecipe = field(default_factory=SkyRecipe)
    scene: SceneRecipe = field(default_factory=SceneRecipe)
    camera: CameraRecipe = field(default_factory=CameraRecipe)
