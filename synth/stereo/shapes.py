"""Simple shapes, upright and about two units tall."""

from functools import cache

import numpy as np
from scipy.spatial import ConvexHull

from ...core.arrays import Array, dot, unit
from ...core.lights import even_cap
from ..mesh import Mesh, grid_faces
from ..noise import Noise

_SPHERE_VERTICES = 12_000
_VASE_RINGS, _VASE_SEGMENTS = 200, 160


@cache
def sphere() -> Mesh:
    points = even_cap(_SPHERE_VERTICES, 180)
    hull = ConvexHull(points)
    corners = points[hull.simplices]
    inward = dot(np.cross(corners[:, 0], corners[:, 1]), corners[:, 2]) < 0
    return Mesh(points, np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices), points)


@cache
def vase() -> Mesh:
    """The polynomial vase of the shape-from-shading literature, closed at both ends."""
    y = np.polynomial.Polynomial([0, 1])
    radius = 0.15 - 0.1 * y * (6 * y + 1) ** 2 * (y - 1) ** 2 * (3 * y - 2)
    heights = np.linspace(0, 1, _VASE_RINGS)
    # Rows of radius, height and the normal's outward and upward parts; each end adds a flat disc.
    side = np.stack([radius(heights), heights, np.ones(_VASE_RINGS), -radius.deriv()(heights)], 1)
    profile = np.vstack([[0, 0, 0, -1], [0.15, 0, 0, -1], side, [0.15, 1, 0, 1], [0, 1, 0, 1]])
    angles = np.linspace(0, 2 * np.pi, _VASE_SEGMENTS, endpoint=False)

    def turned(outward: Array, upward: Array) -> Array:
        parts = (
            np.outer(outward, np.sin(angles)),
            upward[:, None],
            np.outer(outward, np.cos(angles)),
        )
        return np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(-1, 3)

    return Mesh(
        2 * turned(profile[:, 0], profile[:, 1] - 0.5),
        grid_faces(len(profile), _VASE_SEGMENTS),
        unit(turned(profile[:, 2], profile[:, 3])),
    )


def blob(rng: np.random.Generator) -> Mesh:
    """A sphere swollen by smooth noise and then bent, in the manner of Johnson and Adelson's."""
    ball = sphere()
    swelling = rng.uniform(0.12, 0.3) * Noise.draw(rng, rng.uniform(1.5, 3.5))(ball.vertices)
    ripples = rng.uniform(0, 0.05) * Noise.draw(rng, rng.uniform(4, 8))(ball.vertices)
    vertices = ball.vertices * np.exp(swelling + ripples)[:, None] * rng.uniform(0.75, 1.1, 3)
    for axis in range(3):
        vertices[:, axis] += 0.1 * Noise.draw(rng, 1.5)(vertices)
    return Mesh.smooth(vertices, ball.faces)
