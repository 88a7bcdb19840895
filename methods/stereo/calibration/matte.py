"""Intensities from a matte ball, and LEDs' beams from a matte card. Both are taken as neutral."""

from dataclasses import replace

import numpy as np

from ....core.arrays import Array, dot, unit
from ....core.camera import Camera
from ....core.colour import grey
from ....core.errors import UnshadeError
from ....core.lights import Lights
from ....core.sample import Sample
from ..resampling import reduced, reduction_step, scattered_pixels
from ..robust import fit_l1
from .balls import Ball

_PIXELS = 4000
# Near the outline and the shadow's edge, small errors of position are large errors of shading.
_LEAST_COSINE = 0.25
_MOST_FALLOFF = 200


def scaled_intensities(levels: Array, albedo: float | None) -> Array:
    """What a target's brightness says of the lights; without its albedo, their mean is 1."""
    return (levels / (albedo or grey(levels).mean())).astype(np.float32)


def lights_from_matte_ball(
    target: Sample, ball: Ball, known: Lights | None, albedo: float | None
) -> Lights:
    """Each light's RGB intensity and, if none are known, its direction."""
    rows, columns = scattered_pixels(ball.covered, _PIXELS)
    _, normals, views = ball.surface_at(ball.coordinates(rows, columns))
    inner = dot(normals, views) > _LEAST_COSINE
    rows, columns = rows[inner] + ball.box[0].start, columns[inner] + ball.box[1].start
    values, normals = target.layers["images"][:, rows, columns], normals[inner].astype(np.float32)
    # Photometric stereo with the parts swapped: the normals are known and the lights are not.
    directions = known.directions if known else unit(fit_l1(grey(values).T, normals).T)
    levels = np.zeros((len(values), 3))
    for index, shading in enumerate(directions @ normals.T):
        if (lit := shading > _LEAST_COSINE).any():
            levels[index] = np.median(values[index, lit] / shading[lit, None], axis=0)
        if not (levels[index] > 0).all():
            raise UnshadeError(f"the matte ball is dark in photo {index + 1}: check its mask")
    return Lights(directions.astype(np.float32), scaled_intensities(levels, albedo))


def beams_from_plane(
    card: Sample, camera: Camera, distance_m: float, lights: Lights, albedo: float | None
) -> Lights:
    """Each LED's axis, falloff and intensity, from a card that faces the camera (Quéau 2018)."""
    small = reduced(replace(card, camera=camera), reduction_step(int(card.mask.sum()), _PIXELS))
    assert small.camera is not None
    points = small.camera.points(distance_m)[small.mask]
    directions, spread = replace(lights, axes=None).arriving_at(points)
    bare = spread * directions[..., 2]
    beams = []
    for index, image in enumerate(small.layers["images"]):
        values = image[small.mask]
        lit = (grey(values) > 0.02 * grey(values).max()) & (bare[:, index] > 0)
        if lit.sum() < 10:
            raise UnshadeError(f"LED {index + 1} does not light the card: check --distance")
        beams.append(_fit_beam(values[lit] / bare[lit, index, None], -directions[lit, index]))
    axes, falloff, levels = (np.array(part, np.float32) for part in zip(*beams, strict=True))
    lights = replace(lights, axes=axes, falloff=falloff)
    at_centre = lights.arriving_at(np.array([[0, 0, -distance_m]]))[1][0]
    scale = albedo or float(np.mean(grey(levels) * at_centre))
    return replace(lights, intensities=levels / np.float32(scale))


def _fit_beam(radiant: Array, leaving: Array) -> tuple[Array, float, Array]:
    """Fit intensity * cos^falloff to the (P, 3) light that leaves along P directions."""
    from scipy.optimize import least_squares

    logs = np.log(grey(radiant).astype(np.float64))
    middle = unit(leaving.mean(axis=0)).astype(np.float64)
    sideways = np.linalg.svd(middle[None])[2][1:]

    def axis(guess: Array) -> Array:
        return unit(middle + guess[:2] @ sideways)

    def log_beam(guess: Array) -> Array:
        return guess[2] * np.log(np.maximum(leaving @ axis(guess), 1e-3))

    def misfit(guess: Array) -> Array:
        # A bare bulb has no axis, so lean slightly towards the card.
        return np.concatenate([guess[3] + log_beam(guess) - logs, 1e-2 * guess[:2]])

    bounds = ([-3, -3, 0, -np.inf], [3, 3, _MOST_FALLOFF, np.inf])
    best = least_squares(
        misfit, [0, 0, 1, logs.max()], bounds=bounds, loss="soft_l1", f_scale=0.02
    ).x
    return axis(best), best[2], np.median(radiant / np.exp(log_beam(best))[:, None], axis=0)
