"""The first estimate of each photo's sun and sky: those under which the pixels are likeliest.

Expectation-maximisation over the hypotheses, which also learns which normals the scene has.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ...core.arrays import Array
from ...core.sun import air_mass
from .hypotheses import GROUP, Hypotheses, Normals, eighth_power, photo_groups, products
from .illumination import Illumination

_PIXELS, _TRIAL_PIXELS = 1200, 400
_TRIAL_DOUBTS = (0.15, 0.1, 0.06, 0.04, 0.03)
_FINAL_DOUBTS = (0.03, 0.03, 0.02, 0.02, 0.01, 0.01, 0)
"""Exposures are at first taken to be well out, which keeps the search from settling early."""
_WORTH = 60
"""Pixels share their errors, so all of them count as this many against the prior."""
_STRIDE, _LEARNT = 1.5, 0.3
_NOISES = (0, 0.01, 0.02, 0.035, 0.06, 0.1)
_GROUND_GUESSES, _ALIKE = 4, 0.12


def first_lights(logs: Array, directions: Array) -> tuple[Illumination, float]:
    """The lights and the camera's noise, from (N, 3, P) log values."""
    logs = logs[..., np.random.default_rng(0).permutation(logs.shape[2])[:_PIXELS]]
    few, coarse, fine = logs[..., :_TRIAL_PIXELS], Normals.spaced(18, 40), Normals.spaced(24, 70)
    starts = _starts(logs, directions)
    trials = [_climb(few, start, coarse, _NOISES[2], _TRIAL_DOUBTS) for start in starts]
    light, _ = max(trials, key=lambda trial: trial[1])
    noise = max(_NOISES, key=lambda noise: _climb(few, light, coarse, noise, _TRIAL_DOUBTS[-1:])[1])
    return _climb(logs, light, fine, noise, _FINAL_DOUBTS)[0], noise


def _starts(logs: Array, directions: Array) -> Iterator[Illumination]:
    """A clear day at several guesses of the photos' exposures."""
    typical = Illumination.clear_day(directions)
    # The brighter pixels of a photo are a mixture of sunlit ground and walls.
    bright = np.percentile(logs, 70, axis=2)
    mixed = np.exp(bright) / (typical.sun * (0.3 + 0.55 * directions[:, 2:]) + typical.sky)
    yield typical.scaled(mixed, mixed)
    # A large set of pixels that change alike may be level ground that is always in the sun.
    changes = logs - logs.mean(axis=0)
    profiles = changes.mean(axis=1).T
    is_alike = cdist(profiles, profiles) < _ALIKE * np.sqrt(len(logs) / GROUP)
    for _ in range(_GROUND_GUESSES):
        members = is_alike[is_alike.sum(axis=1).argmax()].copy()
        if not members.any():
            return
        gain = np.median(changes[..., members], axis=2) - np.log(typical.level_sun + typical.sky)
        gain = np.exp(gain + np.mean(np.log(mixed) - gain, axis=0))
        yield typical.scaled(gain, gain)
        is_alike[:, members] = False


def _climb(
    logs: Array, light: Illumination, normals: Normals, noise: float, doubts: Sequence[float]
) -> tuple[Illumination, float]:
    """The light after a step for each doubt, and its log posterior before the last of them."""
    typical, chances = Illumination.clear_day(light.directions), normals.chances
    groups, prior = photo_groups(len(light)), _ratio_precision(light.directions)
    terms = [products(logs[group]) for group in groups]
    for doubt in doubts:
        tested = [Hypotheses.under(light.take(g), normals, noise, False, doubt) for g in groups]
        closeness = [h.closeness(t) for h, t in zip(tested, terms, strict=True)]
        densities = [eighth_power(values.copy()) for values in closeness]
        likelihoods = [h.by_normal() @ d for h, d in zip(tested, densities, strict=True)]
        beliefs = np.exp(np.log(likelihoods, dtype=float).mean(axis=0)) * chances[:, None]
        excess = np.log(light.sun / light.sky * typical.sky / typical.sun).ravel()
        merit = _WORTH * np.log(beliefs.sum(axis=0)).mean() - excess @ prior @ excess / 2
        beliefs /= beliefs.sum(axis=0)
        chances = _LEARNT * beliefs.mean(axis=1) + (1 - _LEARNT) * normals.chances

        curvature = np.kron([[1, -1], [-1, 1]], prior) + 1e-3 * np.eye(2 * len(prior))
        slope = np.kron([-1, 1], prior @ excess)
        for index, (group, hypotheses) in enumerate(zip(groups, tested, strict=True)):
            shares = (beliefs / likelihoods[index]).astype(np.float32)[hypotheses.normal_indices]
            shares *= densities[index] * hypotheses.heights[:, None]
            # Student's t counts a pixel for less the farther out it lies.
            shares *= closeness[index] * (4 * _WORTH / logs.shape[2])
            values = (3 * group[:, None] + range(3)).ravel()
            unknowns = np.concatenate([values, values + len(prior)])
            bend, pull = _normal_equations(hypotheses, shares, logs[group].reshape(3 * GROUP, -1))
            curvature[np.ix_(unknowns, unknowns)] += bend
            slope[unknowns] += pull
        step = _STRIDE * np.linalg.solve(curvature, slope).clip(-0.4, 0.4)
        light = light.scaled(*np.exp(step.reshape(2, -1, 3)))
    return light, float(merit)


def _normal_equations(hypotheses: Hypotheses, shares: Array, logs: Array) -> tuple[Array, Array]:
    """Gauss-Newton's, for a group's twelve log suns and then its twelve log skies."""
    masses = shares.sum(axis=1)
    misses = shares @ logs.T - masses[:, None] * hypotheses.means
    effects = np.stack([hypotheses.sun_shares, 1 - hypotheses.sun_shares], axis=1)
    pulls = np.einsum("aij,aj->ai", hypotheses.precisions, misses)
    bend = np.einsum(
        "aki,aij,alj->kilj", effects * masses[:, None, None], hypotheses.precisions, effects
    )
    return bend.reshape(2 * len(logs), -1), np.einsum("aki,ai->ki", effects, pulls).ravel()


def _ratio_precision(directions: Array) -> Array:
    """How log(sun / sky) strays from a typical day's: by level, with a low sun, and by photo."""
    depth = np.log(air_mass(directions))
    level, photo = np.ones((len(depth),) * 2), np.eye(len(depth))
    brightness = 0.7**2 * level + 0.35**2 * np.outer(depth, depth) + 0.12**2 * photo
    tint = 0.25**2 * level + 0.12**2 * np.outer(depth, depth) + 0.02**2 * photo
    return np.linalg.inv(np.kron(brightness, np.ones((3, 3))) + np.kron(tint, np.eye(3)))
