"""The stereo family's catalogue entry, and the settings that all its methods share."""

from dataclasses import dataclass
from pathlib import Path

from ...core.colour import ColourSpace
from ...core.settings import setting
from ..entry import Family


@dataclass(frozen=True)
class CaptureSettings:
    lights: Path | None = setting(None, "A file of light directions, one light a photo")
    mask: Path | None = setting(None, "An image that is white on the object")
    colour_space: ColourSpace = setting("auto", "How the photos are encoded", advanced=True)
    num_lights: int | None = setting(
        None, "Use only this many photos, picked at random", 1, advanced=True
    )
    seed: int = setting(0, "Seed for random choices", 0, advanced=True)


@dataclass(frozen=True)
class SurfaceSettings:
    pass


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
    best="least-squares",
    input_help="A folder of photos from a fixed camera, each under another light",
    input_settings=CaptureSettings,
    reader="stereo.capture:read_capture",
    output_settings=SurfaceSettings,
    finisher="stereo.surface:finish",
    exporter="stereo.surface:export",
    trial_settings=TrialSettings,
    trials="scoring.stereo:trials",
    scorer="scoring.stereo:score",
)
