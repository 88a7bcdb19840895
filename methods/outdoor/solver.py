"""Sun-sky: the basis images of a fixed view, from four or more photos of one day."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from ...core.arrays import Array
from ...core.colour import GREY_WEIGHTS
from ...core.errors import UnshadeError, warn
from ...core.progress import report
from ...core.sample import Sample
from ...core.sun import sun_directions, to_compass
from .alignment import find_drift, shifted
from .basis import BOUNCE, SKY, refine_lights, solve_basis
from .casting import fit_casters
from .course import hour_angles
from .family import LOWEST_SUN_DEG, SunSkySettings
from .first_lights import first_lights
from .hypotheses import GROUP, LIT, ODD, log_values
from .illumination import Illumination
from .nodes import CLASS_COLOURS, node_directions, pixel_classes
from .overlay import find_overlay, paint_over
from .shadows import detect, grid_step
from .sky import find_sky, with_soft_rim
from .strokes import grow_strokes

MAX_OBSERVATIONS = 200_000_000
_LEAST_PIXELS, _REFINING_PIXELS = 64, 3000
_LEAST_SPAN_DEG, _AMPLE_SPAN_DEG = 10, 45
_STEPS = 5


def solve(sample: Sample, settings: SunSkySettings) -> Sample:
    """``sample`` has images, and times and a location in its record.

    It may also have a sky mask, strokes, and a depth with its camera.
    """
    if "times" not in sample.record or "location" not in sample.record:
        raise UnshadeError("sun-sky needs the photos' times and location")
    times = [datetime.fromisoformat(time) for time in sample.record["times"]]
    directions = sun_directions(times, sample.record["location"])
    order = _photo_order(directions, sample.record["location"][0])
    directions = directions[order]
    check_size(len(order), sample.shape)
    report("Solving", 0, _STEPS)
    photos, surface, record = _cleaned(sample, order, settings)
    marks = None
    if "strokes" in sample.layers:
        marks = grow_strokes(sample.layers["strokes"][order, ..., 0].astype(np.uint8), photos)

    report("Solving", 1, _STEPS)
    step = grid_step(surface)
    sparse = photos[..., ::step, ::step][..., surface[::step, ::step]]
    light, noise = first_lights(log_values(sparse), directions)
    report("Solving", 2, _STEPS)
    found = detect(photos, surface, light, noise, marks)
    report("Solving", 3, _STEPS)
    pixels, normals, states = (
        x.reshape(*x.shape[:-2], -1) for x in (photos, found.normals, found.states)
    )
    some = np.flatnonzero(surface)
    some = some[np.random.default_rng(0).integers(len(some), size=_REFINING_PIXELS)]
    light, rounds = refine_lights(
        pixels[..., some], normals[:, some], states[:, some], light, noise, settings.rounds
    )
    # Photos cannot tell a light's colour from the paint's, so the highest sun is called white.
    white = light.sun[directions[:, 2].argmax()]
    light = light.scaled(1 / white, 1 / white)
    unknowns = solve_basis(pixels, normals, states, light, noise).reshape(-1, 3, *surface.shape)
    unknowns *= surface
    report("Solving", 4, _STEPS)

    nodes = node_directions(light)
    layers = _layers(photos, unknowns, found.states, light, surface)
    layers["node_basis"] = np.tensordot(nodes.astype(np.float32), unknowns[:3], 1)
    layers = {name: np.moveaxis(planes, -3, -1) for name, planes in layers.items()}
    record |= {
        name: [sample.record[name][i] for i in order]
        for name in ("times", "photos")
        if name in sample.record
    }
    record |= {
        "sun_directions": directions,
        "sun_colours": light.sun,
        "sky_colours": light.sky,
        "node_directions": nodes,
        "rounds": rounds,
        "noise": noise,
    }
    result = Sample(layers, record=record)
    if "depth" in sample.layers:
        result = fit_casters(
            replace(result.with_layers(depth=sample.layers["depth"]), camera=sample.camera),
            found.normals,
        )
    report("Solving", _STEPS, _STEPS)
    return result


def check_size(count: int, shape: tuple[int, ...]) -> None:
    if count * shape[0] * shape[1] > MAX_OBSERVATIONS:
        raise UnshadeError(
            f"these photos are over the limit of {MAX_OBSERVATIONS // 10**6} megapixels in all: "
            "shrink them, or lower --most-photos"
        )


def _photo_order(directions: Array, latitude_deg: float) -> Array:
    """The photos that have the sun up, from morning to evening."""
    is_up = to_compass(directions)[1] >= LOWEST_SUN_DEG
    hours = hour_angles(directions, latitude_deg)
    order = np.flatnonzero(is_up)[np.argsort(hours[is_up])]
    if len(order) < GROUP:
        hint = "" if is_up.all() else ": check the times' zone and the location's signs"
        raise UnshadeError(
            f"sun-sky needs {GROUP} photos with the sun up, and has {len(order)}{hint}"
        )
    span = np.degrees(np.ptp(hours[order]))
    if span < _LEAST_SPAN_DEG or len(np.unique(hours[order].round(3))) < GROUP:
        raise UnshadeError(f"the photos need {GROUP} different times of day, hours apart")
    if span < _AMPLE_SPAN_DEG:
        warn(f"the photos span only {span / 15:.1f} hours, so other times will be rough")
    return order


def _cleaned(
    sample: Sample, order: Array, settings: SunSkySettings
) -> tuple[Array, Array, dict[str, object]]:
    """(N, 3, H, W) photos that line up and have no clock, and which pixels are not sky."""
    photos = np.empty((len(order), 3, *sample.shape), np.float32)
    for planes, index in zip(photos, order, strict=True):
        planes[:] = np.moveaxis(sample.layers["images"][index], 2, 0)
    np.maximum(photos, 0, out=photos)
    if not photos.any(axis=(2, 3)).all():
        raise UnshadeError("a photo is black, or lacks one of red, green and blue")
    brightness = np.einsum("c,ncij->nij", GREY_WEIGHTS, photos)
    hidden = find_overlay(brightness) if settings.remove_clock else np.zeros(sample.shape, bool)
    paint_over(photos, hidden)
    drift = find_drift(brightness, ~hidden) if settings.align else np.zeros((len(photos), 2))
    for planes, shift in zip(photos, drift, strict=True):
        if shift.any():
            planes[:] = shifted(np.sqrt(planes), shift).clip(0) ** 2
    sky = (
        sample.layers["sky_mask"][..., 0] > 0.5 if "sky_mask" in sample.layers else find_sky(photos)
    )
    surface = ~with_soft_rim(sky, photos)
    if surface.sum() < _LEAST_PIXELS:
        raise UnshadeError("the photos show next to nothing but sky: give the land with --mask")
    return photos, surface, {"drift_px": drift, "clock_pixels": int(hidden.sum())}


def _layers(
    photos: Array, unknowns: Array, states: Array, light: Illumination, surface: Array
) -> dict[str, Array]:
    """Each photo taken apart, as (..., C, H, W) planes. ``photos`` become the remainders."""
    sun_bases, shadows = np.empty_like(photos), np.empty_like(photos[:, :1])
    faces_sun = np.empty(states.shape, bool)
    suns, skies = (x.astype(np.float32)[..., None, None] for x in (light.sun, light.sky))
    for index, direction in enumerate(light.directions.astype(np.float32)):
        direct, remainder = np.tensordot(direction, unknowns[:3], 1).clip(0), photos[index]
        bounce = direction[2] * unknowns[BOUNCE]
        remainder -= suns[index] * bounce + skies[index] * unknowns[SKY]
        full = np.einsum("c,cij->ij", suns[index].ravel(), direct)
        faces_sun[index], is_odd = full > 0, (states[index] == ODD) & surface
        reach = (states[index] == LIT).astype(np.float32)
        reach[is_odd] = (remainder[:, is_odd].sum(axis=0) / (full[is_odd] + 1e-12)).clip(0, 1)
        direct *= reach
        remainder -= suns[index] * direct
        remainder *= ~is_odd / skies[index]
        np.add(direct, bounce, out=sun_bases[index])
        shadows[index] = (1 - reach * faces_sun[index]) * surface
    return {
        "sky_basis": unknowns[SKY].copy(),
        "sun_basis": sun_bases,
        "bounce_basis": unknowns[BOUNCE].copy(),
        "remainder": photos,
        "shadow": shadows,
        "classes": CLASS_COLOURS.T[:, pixel_classes(faces_sun)] * surface,
        "sky_mask": (~surface)[None].astype(np.float32),
    }
