"""Robust photometric stereo by sparse regression (Ikehata, Wipf, Matsushita and Aizawa 2012).

Unlike the paper, it sets aside shadows before fitting, since they are often too many to be sparse.
"""

from ...core.lights import Lights
from ...core.sample import Sample
from .method_settings import L1Settings
from .observations import distant_lights, solve_pixels
from .robust import ROUNDS, solve_l1


def solve(sample: Sample, settings: L1Settings) -> Sample:
    return solve_under(sample, distant_lights(sample), settings.rounds)


def solve_under(sample: Sample, lights: Lights, rounds: int = ROUNDS) -> Sample:
    """The robust fit under these lights, which the result carries."""
    layers = solve_pixels(
        sample,
        lambda pixels: solve_l1(pixels / lights.intensities[:, None], lights.directions, rounds),
    )
    return Sample(layers, lights=lights)
