"""Whether an untagged stack is linear or sRGB, from which of the two looks more like shading."""

from collections.abc import Callable
from dataclasses import replace
from statistics import geometric_mean

import numpy as np

from ....core.arrays import Array
from ....core.colour import Response, decode, grey, linear_to_srgb
from ....core.images import Photo
from ....core.lights import Lights
from ....core.sample import Sample
from ..distance_search import DistanceSearch
from ..light_fitting import factorise
from ..resampling import scattered_pixels
from ..robust import fit_l1, lit_weights, shade

_CURVES: tuple[Response, ...] = ("linear", "srgb")
_PIXELS = 1600
_PATCHES_ACROSS = 4
_ROUNDS = 5
_FEWEST_PHOTOS, _MOST_PHOTOS = 4, 48
# Lights are uneven if giving each patch its own leaves under this share of the error.
_UNEVEN = 0.4
# A plain patch fits any curve to within rounding, so small leads there count for little.
_PATCH_DOUBT = 0.01
_MARGIN, _MARGIN_WITHOUT_LIGHTS = 0.9, 0.82
# Past this misfit the surface is not matte, and metal can favour the wrong curve by 40%.
_SHINY_MISFIT, _SHINY_MARGIN = 0.04, 0.58


def with_fitting_response(sample: Sample, ambient: Photo | None, has_flat_field: bool) -> Sample:
    """The sample decoded by the curve that a matte surface explains best."""
    images = sample.layers["images"]
    trial = _Trial(sample, ambient)
    if not trial.usable.any():
        return sample
    usual = images.response
    (other,) = set(_CURVES) - {usual}
    lights = sample.lights and sample.lights.take(trial.photos)

    def favours_other(misfits: dict[Response, float]) -> bool:
        # Gloss and shadows favour the flatter curve, so the less matte, the wider the lead needed.
        margin = min(_MARGIN if lights else _MARGIN_WITHOUT_LIGHTS, 1.05 - 5 * misfits[other])
        if misfits[other] > _SHINY_MISFIT:
            margin = min(margin, _SHINY_MARGIN)
        return misfits[other] < margin * misfits[usual]

    if has_flat_field:
        misfits = trial.patch_misfits()
    elif lights is not None and lights.positions_m is not None:
        misfits = trial.patch_misfits()
        if (camera := sample.camera) is not None:
            rays = camera.rays(trial.rows, trial.columns)
            misfits = _joined(misfits, trial.misfits(lambda v: _under_leds(v, lights, rays)))
    else:
        misfits = free = trial.misfits(_under_free_lights)
        if lights is not None:
            vectors = lights.directions * grey(lights.intensities)[:, None]
            misfits = _joined(free, trial.misfits(lambda values: _under(values, vectors)))
        if favours_other(misfits):
            local = trial.patch_misfits()
            if min(local.values()) - _PATCH_DOUBT < _UNEVEN * min(free.values()):
                misfits = local
    best = other if favours_other(misfits) else usual
    record = {**sample.record, "colour_space_from": "shading", "colour_space_misfit": misfits}
    return replace(sample.with_layers(images=replace(images, response=best)), record=record)


def _joined(first: dict[Response, float], second: dict[Response, float]) -> dict[Response, float]:
    return {curve: geometric_mean([first[curve], second[curve]]) for curve in _CURVES}


class _Trial:
    """A few pixels of a few photos, which are all that the test decodes."""

    def __init__(self, sample: Sample, ambient: Photo | None) -> None:
        self.rows, self.columns = pixels = scattered_pixels(sample.mask, _PIXELS)
        count = len(sample.layers["images"])
        self.photos = np.linspace(0, count - 1, min(count, _MOST_PHOTOS)).round().astype(int)
        self.codes = sample.layers["images"].codes[(self.photos[:, None], *pixels)]
        self.ambient = np.zeros_like(self.codes[0]) if ambient is None else ambient.codes[pixels]
        self.usable = lit_weights(self._values("linear")[0]) == 1
        if self.codes.dtype.kind == "u":
            self.usable &= self.codes.max(axis=2) < np.iinfo(self.codes.dtype).max
        # Any three observations fit exactly.
        self.usable &= self.usable.sum(axis=0) >= _FEWEST_PHOTOS

    def misfits(self, model: Callable[[Array], Array]) -> dict[Response, float]:
        """Each curve's typical error, as a share of the stored values, so that the two compare."""
        misfits = {}
        for curve in _CURVES:
            values, floor = self._values(curve)
            both = np.array([model(values), values]) + floor
            fitted, stored = linear_to_srgb(both) if curve == "srgb" else both
            error = np.abs(fitted - stored)[self.usable]
            typical = np.minimum(error, np.quantile(error, 0.9)).mean()
            misfits[curve] = float(typical / max(stored[self.usable].mean(), 1e-20)) + 1e-6
        return misfits

    def patch_misfits(self) -> dict[Response, float]:
        """With lights of its own for each patch, as near lamps need."""
        found = self.misfits(self._under_patch_lights)
        return {curve: misfit + _PATCH_DOUBT for curve, misfit in found.items()}

    def _under_patch_lights(self, values: Array) -> Array:
        fitted = np.empty_like(values)
        for strip in np.array_split(np.argsort(self.rows), _PATCHES_ACROSS):
            for patch in np.array_split(strip[np.argsort(self.columns[strip])], _PATCHES_ACROSS):
                if len(patch):
                    fitted[:, patch] = _under_free_lights(values[:, patch])
        return fitted

    def _values(self, curve: Response) -> tuple[Array, Array]:
        """Grey values less the ambient light, and that light."""
        floor = grey(decode(self.ambient, curve))
        return np.maximum(grey(decode(self.codes, curve)) - floor, 0), floor


def _under(values: Array, vectors: Array) -> Array:
    return np.maximum(shade(vectors, fit_l1(values, vectors, _ROUNDS)), 0)


def _under_free_lights(values: Array) -> Array:
    return _under(values, factorise(values))


def _under_leds(values: Array, lights: Lights, rays: tuple[Array, Array]) -> Array:
    levels = grey(lights.intensities)[:, None]
    search = DistanceSearch(values / levels, lights, *rays)
    return _under(values, search.vectors_at(search.best_plane()) * levels)
