"""Photometric stereo with unknown intensities (Cho, Matsushita, Tai and Kweon 2016).

It minimises the paper's error, but robustly and by Gauss-Newton steps rather than by alternation.
"""

import numpy as np

from ...core.colour import grey
from ...core.errors import UnshadeError
from ...core.lights import Lights
from ...core.sample import Sample
from .l1 import solve_under
from .light_fitting import coloured_lights_of, light_colours, refine_lights, some_pixels
from .method_settings import SemiCalibratedSettings
from .observations import distant_lights

_FEWEST_PHOTOS = 5


def solve(sample: Sample, settings: SemiCalibratedSettings) -> Sample:
    lights = distant_lights(sample)
    if len(lights) < _FEWEST_PHOTOS:
        raise UnshadeError(
            f"finding intensities takes {_FEWEST_PHOTOS} or more photos, and there are "
            f"{len(lights)}: shoot more, or measure the lights with --matte-ball"
        )
    values, levels = some_pixels(sample), grey(lights.intensities)[:, None]
    spread = np.radians(settings.direction_error) if settings.refine_directions else 0.0
    vectors = refine_lights(grey(values), lights.directions * levels, spread)
    given_tints = lights.intensities / levels
    tints = light_colours(values / given_tints[:, None]) * given_tints
    return solve_under(sample, Lights(*coloured_lights_of(vectors, tints, float(levels.mean()))))
