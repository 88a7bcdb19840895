"""The book's node basis images, and its five classes of pixel."""

import numpy as np
from scipy.linalg import qr
from scipy.sparse.csgraph import minimum_spanning_tree

from ...core.arrays import Array, angle_deg, unit
from ...core.colour import grey
from .illumination import Illumination

CLASS_COLOURS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0.5, 0.5, 0.5]], np.float32)
_LEAST_INDEPENDENCE = 0.05


def spanning_tree(directions: Array) -> Array:
    """(N - 1, 2) pairs of photos that join them all by the least movement of the sun."""
    angles = angle_deg(directions[:, None], directions) + 1
    return np.column_stack(minimum_spanning_tree(np.triu(angles, 1)).nonzero())


def node_directions(light: Illumination) -> Array:
    """Three independent directions, each of which an edge of the tree shows without the sky.

    Where the edges lie in a plane, as at an equinox, the third is square to it.
    """
    first, second = spanning_tree(light.directions).T
    ratios = grey(light.sun) / grey(light.sky)
    share = (ratios[second] / ratios[first])[:, None]
    edges = unit(light.directions[first] - share * light.directions[second])
    axes, triangle, order = qr(edges.T, pivoting=True)
    is_independent = np.abs(np.diag(triangle)) > _LEAST_INDEPENDENCE
    return np.where(is_independent[:, None], edges[order[:3]], axes.T)


def pixel_classes(faces_sun: Array) -> Array:
    """From (N, ...) booleans, 0 where a surface faces every sun and 4 where it faces none.

    Between lie those that face at least three suns, two, and one.
    """
    facing = faces_sun.sum(axis=0, dtype=np.int16)
    return np.where(facing == len(faces_sun), 0, 4 - facing.clip(0, 3))
