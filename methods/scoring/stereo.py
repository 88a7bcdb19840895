"""Scores for photometric stereo."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...core.arrays import Array, angle_deg
from ...core.errors import UnshadeError
from ...core.sample import Sample
from ..stereo.family import TrialSettings
from ..stereo.observations import pick_lights, without_truth


def trials(truth: Sample, settings: TrialSettings) -> Iterator[Sample]:
    """What a method is given of a sample: one input for each draw of lights."""
    if "normal" not in truth.layers:
        raise UnshadeError("it has no true normals to score against")
    sample = without_truth(truth)
    if settings.unknown_lights:
        sample = replace(sample, lights=None)
    elif settings.unknown_intensities and (lights := sample.lights):
        sample = replace(
            sample, lights=replace(lights, intensities=np.ones_like(lights.directions))
        )
    rng = np.random.default_rng(settings.seed)
    for _ in range(settings.draws if settings.num_lights else 1):
        yield pick_lights(sample, settings.num_lights, rng)


def normal_error_deg(result: Sample, truth: Sample) -> Array:
    """The (H, W) angle between estimated and true normals, zero outside the mask."""
    return angle_deg(result.layers["normal"], truth.layers["normal"]) * truth.mask


def score(result: Sample | None, truth: Sample | None) -> dict[str, float]:
    """The mean angular error inside the mask. No answer counts as 90 degrees."""
    if result is None or truth is None:
        return {"angular_error_deg": 90.0}
    return {"angular_error_deg": float(normal_error_deg(result, truth)[truth.mask].mean())}
