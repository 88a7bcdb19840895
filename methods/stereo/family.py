"""The stereo family's catalogue entry, and the settings that all its methods share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...core.colour import ColourSpace
from ...core.settings import advanced, setting
from ..entry import Family

Integrator = Literal["horn-brooks", "bilateral", "frankot-chellappa"]
Flattening = Literal["none", "tilt", "bowl", "waves"]
Green = Literal["opengl", "directx"]


@dataclass(frozen=True)
class ViewSettings:
    """What the camera saw. With none of these it is orthographic, and of unknown scale."""

    mask: Path | None = setting(None, "An image that is white on the object")
    fov: float | None = advanced(None, "Degrees across the picture, for perspective", 0.01, 170)
    intrinsics: Path | None = advanced(None, "A 3x3 camera matrix in a text file, for perspective")
    distance: float | None = advanced(None, "Metres from the camera to the object", 1e-6, 1e6)
    frame_width: float | None = advanced(None, "Metres across the picture at the object", 1e-9, 1e6)


@dataclass(frozen=True)
class CaptureSettings(ViewSettings):
    lights: Path | None = setting(
        None, "Saved lights, an .lp file, a table of directions, or a DiLiGenT folder"
    )
    mirror_ball: Path | None = setting(
        None, "A folder of mirror-ball photos with a mask, or a mask of the balls in the frame"
    )
    ring: float | None = setting(
        None, "The lights are evenly spaced on a ring, this many degrees above the surface", 1, 89
    )
    ring_start: float = advanced(
        0.0, "Where the ring's first light is, in degrees anticlockwise from the right", -360, 360
    )
    ring_clockwise: bool = advanced(False, "The ring's lights go clockwise in the picture")
    light: tuple[float, float, float] | None = advanced(
        None, "The direction towards the light of a single photo", -1e6, 1e6
    )
    ball_circle: tuple[float, float, float] | None = advanced(
        None, "The mirror ball's column, row and radius in pixels, in place of its mask", 0, 1e6
    )
    ball_diameter: float | None = advanced(
        None, "Metres across each mirror ball; with two or more, LEDs are located", 1e-6, 10
    )
    matte_ball: Path | None = advanced(
        None, "For intensities: a folder of matte-ball photos with a mask, or its mask in the frame"
    )
    matte_plane: Path | None = advanced(
        None,
        "For the LEDs' axes and falloff: a folder of photos of a card at the object's distance",
    )
    matte_albedo: float | None = advanced(
        None, "The matte ball's or card's reflectance, which makes albedo absolute", 0.01, 1
    )
    ambient: Path | None = advanced(None, "A photo with the lights off, to subtract")
    flat_field: Path | None = advanced(
        None, "Photos of an even card, to divide by: a folder with one for each light, or one file"
    )
    colour_space: ColourSpace = advanced("auto", "How the photos are encoded")
    num_lights: int | None = advanced(None, "Use only this many photos, picked at random", 1)
    seed: int = advanced(0, "Seed for random choices", 0)


@dataclass(frozen=True)
class NormalMapSettings(ViewSettings):
    input_green: Literal["auto", "opengl", "directx"] = setting(
        "auto", "Whether the map's green points up (opengl) or down; auto tests which is a surface"
    )


@dataclass(frozen=True)
class SurfaceSettings:
    flatten: Flattening = setting(
        "none", "Take a flat object's false tilt, bowl or broad waves out of its normals and height"
    )
    flatten_size: float = advanced(
        0.1, "Waves broader than this share of the picture are flattened", 0.01, 1
    )
    integrator: Integrator = advanced(
        "horn-brooks", "How normals become height; bilateral keeps depth jumps"
    )
    jump_sharpness: float = advanced(2.0, "How readily bilateral integration jumps", 0.01, 100)
    mesh: Literal["none", "ply", "glb", "gltf"] = advanced("none", "Also write the surface's mesh")
    mesh_size: int = advanced(1024, "The most vertices along the mesh's longer side", 2, 4096)
    maps: Literal["none", "png", "tiff", "exr"] = advanced(
        "none", "Also write texture maps into maps/; png and tiff have 16 bits"
    )
    green: Green = advanced("opengl", "Green in the exported normal map: up (opengl) or down")


@dataclass(frozen=True)
class RelightSettings:
    lights: Path | None = setting(None, "A light file: one picture is made for each light")
    light: tuple[float, float, float] | None = setting(
        None, "The direction towards one light: right, up, towards the viewer", -1e6, 1e6
    )
    colour: tuple[float, float, float] = setting(
        (1.0, 1.0, 1.0), "Linear RGB, or one number, that scales every light", 0, 1e6
    )
    fill: float = setting(0.0, "Even light added from all around", 0, 1e6)
    shadows: bool = setting(True, "Cast shadows from the height")


@dataclass(frozen=True)
class TrialSettings:
    num_lights: int | None = setting(None, "Score on this many lights, picked at random", 1)
    draws: int = setting(1, "How many random picks of lights to average", 1, 1000)
    seed: int = setting(0, "Seed for the picks", 0)
    unknown_lights: bool = setting(False, "Keep the lights' directions and intensities back")
    unknown_intensities: bool = setting(False, "Keep only the lights' intensities back")


STEREO = Family(
    name="stereo",
    label="Photometric stereo",
    best="stereo-net",
    input_help="A folder of photos from a fixed camera, each under another light",
    input_settings=CaptureSettings,
    reader="stereo.capture.reading:read_capture",
    output_settings=SurfaceSettings,
    finisher="stereo.surface.finishing:finish",
    exporter="stereo.surface.finishing:export",
    trial_settings=TrialSettings,
    trials="scoring.stereo:trials",
    scorer="scoring.stereo:score",
)
