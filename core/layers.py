"""What each named layer holds. Files, previews and Blender images all follow this table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Layer:
    meaning: str
    kind: Literal["light", "picture", "reflectance", "direction", "length", "fraction", "amount"]
    """The first three are colours. A picture is light that is already exposed for viewing."""
    unit: str = "1"
    per_light: bool = False
    """Whether it is a stack, (N, H, W, C), with one image for each light."""

    @property
    def is_colour(self) -> bool:
        return self.kind in ("light", "picture", "reflectance")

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
    "background": "where the mask is 0 every layer is 0, but for sky_mask and the sky in images",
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
    "sky_mask": Layer("1 on the sky, 0 elsewhere", "fraction"),
    "sky_basis": Layer("the scene under a white, uniform sky of strength 1", "light", _RADIANCE),
    "sun_basis": Layer(
        "the scene under a white sun of strength 1, at each time", "light", _RADIANCE, True
    ),
    "node_basis": Layer(
        "signed shading for the record's three node directions; any sun's is a sum of these",
        "light",
        _RADIANCE,
        per_light=True,
    ),
    "bounce_basis": Layer("sunlight that bounces in, for a sun overhead", "light", _RADIANCE),
    "remainder": Layer(
        "what the bases leave of each photo, such as its sky, over its sky colour",
        "light",
        per_light=True,
    ),
    "shadowless": Layer("each photo without its cast shadows", "picture", per_light=True),
    "strokes": Layer(
        "painted as sun (0), shadow (1), neither (2) or not (255)", "amount", "1", True
    ),
    "thickness": Layer("how far a thing reaches behind its depth, to cast shadows", "length", "m"),
    "classes": Layer(
        "photos that the sun misses: none (red), 1 (green), 2 (blue), 3 (yellow), all (grey)",
        "fraction",
    ),
    "relit": Layer("the scene under new light", "picture", "the photos' own, with white at 1"),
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


def file_stems(name: str, count: int) -> list[str]:
    """What the ``count`` images of a per-light layer are called, when each has a file."""
    return [f"{name}_{index:03d}" for index in range(count)]
