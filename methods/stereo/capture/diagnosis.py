"""Noticing lights that do not belong to their photos."""

import numpy as np

from ....core.arrays import Array
from ....core.colour import grey
from ....core.errors import warn
from ....core.sample import Sample
from ..light_fitting import factorise, refine_lights, some_pixels
from ..robust import fit_l1, lit_weights

_PIXELS = 500
_FEWEST_PHOTOS, _MOST_PHOTOS = 6, 200
# Gloss and shadows spoil any lights' fit alike, so the given ones are held against the best.
_TOLERATED_ERROR, _TOLERATED_RATIO = 0.08, 3.0


def check_pairing(sample: Sample) -> None:
    """Warn if distant lights, at any brightness, explain the photos far worse than others could."""
    lights = sample.lights
    if lights is None or lights.positions_m is not None:
        return
    if not _FEWEST_PHOTOS <= len(lights) <= _MOST_PHOTOS:
        return
    values = grey(some_pixels(sample, _PIXELS))
    values /= values.mean(axis=0)
    lit = lit_weights(values)

    def error(vectors: Array) -> float:
        fitted = np.maximum(vectors @ fit_l1(values, vectors, 4), 0)
        return float(np.average(np.minimum(np.abs(values - fitted), 1), weights=lit))

    given = lights.directions * grey(lights.intensities)[:, None]
    if error(given) < _TOLERATED_ERROR:
        return
    most = max(_TOLERATED_ERROR, _TOLERATED_RATIO * error(factorise(values)))
    if error(given) > most and error(refine_lights(values, given, rounds=5)) > most:
        warn(
            "the lights explain the photos poorly: check that they are in the photos' order, "
            "that nothing moved, and that the lamps were not close to the object"
        )
