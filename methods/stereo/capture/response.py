"""Whether an untagged stack is linear or sRGB, from which of the two looks more like shading."""

from dataclasses import replace

import numpy as np

from ....core.arrays import Array
from ....core.colour import Response, decode, grey, linear_to_srgb
from ....core.images import Photo
from ....core.lights import Lights
from ....core.sample import Sample
from ..light_fitting import factorise, refine_lights
from ..resampling import scattered_pixels
from ..robust import fit_l1, lit_weights

_PIXELS = 1000
_MOST_PHOTOS = 48
_FEWEST_PHOTOS = 4
# Gloss and bounced light favour one curve a little, so the usual one must be clearly worse.
_CLEARLY_BETTER = 0.8


def with_fitting_response(sample: Sample, ambient: Photo | None) -> Sample:
    """The sample decoded by the curve that a matte surface explains best."""
    images = sample.layers["images"]
    if len(images) < _FEWEST_PHOTOS:
        return sample
    misfits = response_misfits(sample, ambient)
    other: Response = "linear" if images.response == "srgb" else "srgb"
    if not misfits[other] < _CLEARLY_BETTER * misfits[images.response]:
        other = images.response
    record = {**sample.record, "colour_space_from": "shading", "colour_space_misfit": misfits}
    return replace(sample.with_layers(images=replace(images, response=other)), record=record)


def response_misfits(sample: Sample, ambient: Photo | None) -> dict[Response, float]:
    """Each curve's typical error, in stored values from 0 to 1, so that the two compare."""
    rows, columns = scattered_pixels(sample.mask, _PIXELS)
    count = len(sample.layers["images"])
    chosen = np.linspace(0, count - 1, min(count, _MOST_PHOTOS)).round().astype(int)
    codes = sample.layers["images"].codes[chosen[:, None], rows, columns]
    lights = sample.lights and sample.lights.take(chosen)
    stored = grey(decode(codes, "linear"))
    usable = lit_weights(stored) == 1
    if codes.dtype.kind == "u":
        usable &= codes.max(axis=2) < np.iinfo(codes.dtype).max
    # Any three observations fit exactly.
    usable &= usable.sum(axis=0) >= _FEWEST_PHOTOS
    misfits: dict[Response, float] = {"linear": 1.0, "srgb": 1.0}
    for response in misfits if usable.any() else ():
        values = grey(decode(codes, response))
        floor = 0 if ambient is None else grey(decode(ambient.codes[rows, columns], response))
        errors = []
        for fitted in _matte_fits(np.maximum(values - floor, 0), lights):
            both = np.array([fitted + floor, values])
            error = np.abs(np.subtract(*(linear_to_srgb(both) if response == "srgb" else both)))
            errors.append(np.mean(np.minimum(error, np.quantile(error[usable], 0.9))[usable]))
        misfits[response] = float(np.exp(np.mean(np.log(np.add(errors, 1e-6)))))
    return misfits


def _matte_fits(values: Array, lights: Lights | None) -> list[Array]:
    """What a matte surface makes of (N, P) values: under the lights as given, and as best fit."""
    if lights is None or lights.positions_m is not None:
        candidates = [factorise(values)]
    else:
        given = lights.directions * grey(lights.intensities)[:, None]
        candidates = [given, refine_lights(values, given, rounds=4)]
    return [np.maximum(vectors @ fit_l1(values, vectors), 0) for vectors in candidates]
