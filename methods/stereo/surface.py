"""What follows from any stereo result."""

from pathlib import Path

from ...core.sample import Sample
from .family import SurfaceSettings


def finish(result: Sample, settings: SurfaceSettings) -> Sample:
    return result


def export(result: Sample, settings: SurfaceSettings, folder: Path) -> None:
    return None
