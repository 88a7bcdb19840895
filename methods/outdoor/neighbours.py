"""Settling a pixel's normal by those of the pixels around it.

One sunlit photo leaves a normal open. The rest of the wall or the lawn, which looks the same in
the shade but gets the sun at other times, closes it.
"""

import numpy as np
from scipy.sparse import csr_array

from ...core.arrays import Array, unit
from .hypotheses import Normals

_RINGS_PX, _SPOKES = (1, 2.5, 5, 9, 15), 8
_REACH_PX, _AGREEMENT = 8.0, 3
_LIKENESS = np.array([0.25, 0.1, 0.1], np.float32)
"""In log brightness and two log tints."""
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0.7, 0, -0.7], [-0.4, 0.8, -0.4]], np.float32)
_VOICES = np.array([0.03, 0.1, 0.7, 1], np.float32)
"""How much a pixel counts, by the number of photos in which it is sunlit."""
_SCENE_VOICE, _ROUNDS = 0.1, 4
_SQUARE_SHARE, _BACK_SHARE, _FLAT = 0.4, 0.3, 0.2


def scene_chances(beliefs: Array, voices: Array, normals: Normals) -> Array:
    """How common each normal is. Walls meet at right angles, and visible ones face the camera."""
    found = voices @ beliefs / voices.sum()
    is_wall = normals.vectors[:, 2] == 0
    chances = (1 - _FLAT) * found + _FLAT * normals.chances
    square = np.tile(found[is_wall].reshape(4, -1).mean(axis=0), 4)
    chances[is_wall] += _SQUARE_SHARE * square
    towards_camera = unit(found @ normals.vectors * (1, 1, 0)) + (0, 0, 0.3)
    chances *= (1 + 2 * normals.vectors @ towards_camera).clip(_BACK_SHARE, 1)
    return (chances / chances.sum()).astype(np.float32)


def with_neighbours(
    likelihoods: Array, inside: Array, shade_logs: Array, lit_counts: Array, normals: Normals
) -> Array:
    """(P, normals) beliefs for the true pixels of ``inside``, with (3, P) colours in the shade."""
    voices = _VOICES.take(lit_counts, mode="clip")
    listening = _likenesses(inside, _OPPONENTS @ shade_logs / _LIKENESS[:, None], voices)
    beliefs = normalised(likelihoods * normals.chances.astype(np.float32))
    for _ in range(_ROUNDS):
        priors = listening @ beliefs
        priors += _SCENE_VOICE * scene_chances(beliefs, voices, normals)
        beliefs = normalised(np.multiply(priors, likelihoods, out=priors))
    return beliefs


def denoised(logs: Array, inside: Array, noise: float) -> Array:
    """(N, 3, P) log values, their changes over the day averaged among neighbours that agree.

    Otherwise noise tips a shaded wall between two readings, and leaves it blotched.
    """
    means = logs.mean(axis=0)
    changes, ones = logs - means, np.ones(logs.shape[2], np.float32)
    spread = np.float32(_AGREEMENT * noise * np.sqrt(len(logs)))
    listening = _likenesses(inside, changes.mean(axis=1) / spread, ones)
    own = changes.reshape(-1, len(ones)).T
    averaged = (listening @ own + own) / (listening @ ones + 1)[:, None]
    return means + averaged.T.reshape(logs.shape)


def normalised(beliefs: Array) -> Array:
    """In place."""
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    return beliefs


def _likenesses(inside: Array, colours: Array, voices: Array) -> csr_array:
    """(P, P) weights of each pixel's neighbours, which lie on rings around it."""
    margin, count = int(max(_RINGS_PX)), len(voices)
    numbers = np.full(np.add(inside.shape, 2 * margin), -1, np.int32)
    rows, columns = (axis + margin for axis in np.nonzero(inside))
    numbers[rows, columns] = np.arange(count)
    others, weights = [], []
    for ring, radius in enumerate(_RINGS_PX):
        for angle in (np.arange(_SPOKES) + ring % 2 / 2) * 2 * np.pi / _SPOKES:
            other = numbers[
                rows + round(radius * np.sin(angle)), columns + round(radius * np.cos(angle))
            ]
            distance = np.square(colours.take(other, axis=1) - colours).sum(axis=0) / 2
            weights.append(
                np.exp(-distance.clip(0, 20) - radius / _REACH_PX) * voices[other] * (other >= 0)
            )
            others.append(other.clip(0))
    starts = np.arange(count + 1) * len(others)
    entries = np.column_stack(weights).astype(np.float32).ravel(), np.column_stack(others).ravel()
    return csr_array((*entries, starts), (count, count))
