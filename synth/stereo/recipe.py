"""The recipe of a photometric-stereo set. A pair of numbers is a range to draw from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...core.settings import setting

Range = tuple[float, float]
DISNEY_SCALARS = (
    "metallic",
    "subsurface",
    "specular",
    "specular_tint",
    "roughness",
    "anisotropic",
    "sheen",
    "sheen_tint",
    "clearcoat",
    "clearcoat_gloss",
)


@dataclass(frozen=True)
class ShapeRecipe:
    kind: Literal["blob", "sculpture", "sphere", "vase"] = setting("blob", "What to generate")
    folder: Path | None = setting(None, "Use this folder's OBJ, PLY, STL, glTF and FBX instead")
    detail: int = setting(112, "Cells across a sculpture", 32, 320)
    fill: Range = setting((0.85, 0.98), "Share of the frame to span; over 1 crops", 0.05, 10)
    turn_deg: float = setting(180.0, "Most turn about the upright axis", 0, 180)
    tilt_deg: float = setting(180.0, "Most tilt of the upright axis", 0, 180)


@dataclass(frozen=True)
class MaterialRecipe:
    model: Literal["disney", "lambert", "merl"] = setting("disney", "The reflectance model")
    tables: Path | None = setting(None, "Use this folder's MERL .binary tables")
    pattern: Literal["mixed", "uniform", "textured", "superpixel"] = setting(
        "mixed", "How parameters vary over an object; mixed picks for each"
    )
    superpixels: int = setting(300, "Patches on an object, each with its own values", 2, 100_000)
    finish: Literal["mixed", "diffuse", "specular", "metallic", "each"] = setting(
        "mixed", "Which lobes a Disney material has; each takes the last three in turn"
    )
    metal_share: float = setting(0.2, "Chance of metal in the mixed finish", 0, 1)
    base_colour: Range = setting((0.05, 0.9), "Each channel of the base colour", 0, 1)
    subsurface: Range = setting((0.0, 0.5), "Disney subsurface", 0, 1)
    specular: Range = setting((0.0, 1.0), "Disney specular", 0, 4)
    specular_tint: Range = setting((0.0, 1.0), "Disney specular tint", 0, 1)
    roughness: Range = setting((0.1, 0.9), "Disney roughness of all but metal", 0, 1)
    metal_roughness: Range = setting((0.25, 0.7), "Disney roughness of metal", 0, 1)
    anisotropic: Range = setting((0.0, 0.0), "Disney anisotropy", 0, 1)
    sheen: Range = setting((0.0, 1.0), "Disney sheen", 0, 1)
    sheen_tint: Range = setting((0.0, 1.0), "Disney sheen tint", 0, 1)
    clearcoat: Range = setting((0.0, 0.5), "Disney clear coat", 0, 1)
    clearcoat_gloss: Range = setting((0.0, 1.0), "Disney clear-coat gloss", 0, 1)


@dataclass(frozen=True)
class LightRecipe:
    layout: Literal["random", "even", "ring", "grid"] = setting(
        "random", "Random or even over a cap, a ring at its rim, or a panel like DiLiGenT's"
    )
    file: Path | None = setting(None, "Use this file's lights instead")
    count: int = setting(32, "Lights a sample", 1, 5000)
    cap_deg: Range = setting((60.0, 60.0), "Angle from the view axis to the cap's rim", 1, 90)
    intensity: Range = setting((1.0, 1.0), "Each light's intensity at the object", 1e-3, 1000)
    tint: float = setting(0.0, "Most share by which a light's channels differ", 0, 0.9)
    distance_m: Range | None = setting(None, "Make the lights LEDs this far away", 0.01, 1000)
    falloff: Range = setting((1.0, 1.0), "An LED's cosine exponent; 0 is a bare bulb", 0, 100)


@dataclass(frozen=True)
class CameraRecipe:
    projection: Literal["orthographic", "perspective"] = setting("orthographic", "The lens")
    distance_m: float = setting(1.0, "From the camera to the object's middle", 0.05, 100)
    fov_deg: float = setting(20.0, "The angle that the frame's width spans from there", 1, 100)


@dataclass(frozen=True)
class SensorRecipe:
    read_noise: float = setting(0.0, "Standard deviation of the noise in the dark", 0, 1)
    shot_noise: float = setting(0.0, "Standard deviation of the photon noise at white", 0, 1)
    clip: bool = setting(False, "Clip values at 1")
    bits: int | None = setting(None, "Clip, and round to this many bits", 1, 16)


@dataclass(frozen=True)
class TruthRecipe:
    shadow: bool = setting(False, "Store each light's shadow")
    indirect: bool = setting(False, "Store each light's bounced light")
    distance: bool = setting(False, "Store ray length as well as planar depth")


@dataclass(frozen=True)
class StereoRecipe:
    size: tuple[int, int] = setting((128, 128), "Width and height in pixels, as WxH", 8, 8192)
    quality: Literal["fast", "reference"] = setting(
        "fast", "Share the bounce rays among the lights, or path-trace each light with Cycles"
    )
    samples: int = setting(64, "Cycles samples a pixel, at reference quality", 1, 65536)
    bounces: int = setting(4, "Most bounces of indirect light", 0, 32)
    precision: Literal["half", "float"] = setting("half", "How per-light layers are stored")
    materials_per_shape: int = setting(1, "Samples that share a shape, pose and lights", 1, 100)
    shape: ShapeRecipe = field(default_factory=ShapeRecipe)
    material: MaterialRecipe = field(default_factory=MaterialRecipe)
    lights: LightRecipe = field(default_factory=LightRecipe)
    camera: CameraRecipe = field(default_factory=CameraRecipe)
    sensor: SensorRecipe = field(default_factory=SensorRecipe)
    truth: TruthRecipe = field(default_factory=TruthRecipe)
