"""The classical solvers' own settings, apart from their code so that the catalogue stays light."""

from dataclasses import dataclass

from ...core.settings import advanced, setting


@dataclass(frozen=True)
class L1Settings:
    rounds: int = advanced(12, "How many times the observations are reweighted", 1, 1000)


@dataclass(frozen=True)
class SemiCalibratedSettings:
    refine_directions: bool = setting(False, "The directions are rough, so correct them too")
    direction_error: float = advanced(
        5.0, "About how many degrees rough directions are out", 0.1, 45
    )


@dataclass(frozen=True)
class UncalibratedSettings:
    concave: bool = setting(False, "The surface is hollow, which photos alone cannot show")


@dataclass(frozen=True)
class NearLightSettings:
    refine_distance: bool = advanced(True, "Find the distance that fits the photos best")
    refine_intensities: bool = advanced(False, "Find the LEDs' intensities too")


@dataclass(frozen=True)
class ShadingSettings:
    photo: int | None = advanced(
        None, "Which of several photos to use, from 1; by default the most frontally lit", 1
    )
    smoothness: float = advanced(1.0, "How strongly neighbouring normals agree", 0.1, 10)
