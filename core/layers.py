"""What each named layer holds. Files, previews and Blender images all follow this table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Layer:
    meaning: str
    kind: Literal["light", "reflectance", "direction", "length", "fraction", "amount"]
    """Light and reflectance are colours. Amounts and light have no upper bound."""
    unit: str = "1"
    per_light: bool = False
    """Whether it is a stack, (N, H, W, C), with one image for each light."""

    @property
    def is_colour(self) -> bool:
        return self.kind in ("light", "reflectance")

    def describe(self) -> dict[str, str | bool | None]:
        return {
            "meaning": self.meaning,
            "unit": self.unit,
            "frame": "camera" if self.kind in ("direction", "length") else None,
            "colour_space": "linear" if self.is_colour else "non-colour",
            "per_light": self.per_light,
        }


CONVENTIONS = {
    "camera_frame": "x right, y up, z towards the viewer; light vectors point at the light",
    "pixels": "top row first; values are point samples at pixel centres",
    "background": "every layer is 0 where the mask is 0",
}

_RADIANCE = "radiance times pi: white matte paint facing a unit light reads 1"

LAYERS = {
    "images": Layer("the object under each light", "light", _RADIANCE, per_light=True),
    "indirect": Layer("the bounced part of each image", "light", _RADIANCE, per_light=True),
    "shadow": Layer("1 where a light does not reach the surface", "fraction", per_light=True),
    "mask": Layer("1 on the object, 0 elsewhere", "fraction"),
    "normal": Layer("unit surface normal, signed", "direction"),
    "depth": Layer("planar distance from the camera", "length", "m"),
    "distance": Layer("length of the ray from the camera", "length", "m"),
    "height": Layer(
        "towards the camera, from the surface's farthest point",
        "length",
        "pixel widths; the record's pixel_size_m, when known, turns them into metres",
    ),
    "albedo": Layer("base colour", "reflectance"),
    "residual": Layer("share of the photos' signal that the model leaves unexplained", "amount"),
    "confidence": Layer("how far the normal can be trusted", "fraction"),
    "metallic": Layer("Disney metallic", "fraction"),
    "subsurface": Layer("Disney subsurface", "fraction"),
    "specular": Layer("Disney specular; 0.5 reflects 4% head-on", "fraction"),
    "specular_tint": Layer("Disney specular tint", "fraction"),
    "roughness": Layer("Disney roughness; GGX alpha is its square", "fraction"),
    "anisotropic": Layer("Disney anisotropy, along circles about the camera's y axis", "fraction"),
    "sheen": Layer("Disney sheen", "fraction"),
    "sheen_tint": Layer("Disney sheen tint", "fraction"),
    "clearcoat": Layer("Disney clear coat", "fraction"),
    "clearcoat_gloss": Layer("Disney clear-coat gloss", "fraction"),
}
