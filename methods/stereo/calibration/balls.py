"""Balls in space, from their outlines in a mask."""

from dataclasses import dataclass

import numpy as np

from ....core.arrays import Array, dot, unit
from ....core.camera import Camera
from ....core.errors import UnshadeError
from ..regions import bounding_box, label_regions

_FEWEST_PIXELS = 50
_MOST_WOBBLE = 0.03


@dataclass(frozen=True, eq=False)
class Ball:
    camera: Camera
    centre: Array
    radius: float
    box: tuple[slice, slice]
    covered: Array
    """The ball's mask within ``box``."""

    def surface_at(self, pixels: Array) -> tuple[Array, Array, Array]:
        """The points, normals and view directions at (P, 2) image coordinates."""
        origins, rays = _rays(self.camera, pixels)
        along = dot(self.centre - origins, rays)[:, None]
        aside = origins + along * rays - self.centre
        within = np.sqrt(np.maximum(self.radius**2 - dot(aside, aside), 0))[:, None]
        points = origins + (along - within) * rays
        return points, unit(points - self.centre), -rays

    def coordinates(self, rows: Array, columns: Array) -> Array:
        """The image coordinates of pixel centres within ``box``."""
        return np.column_stack([columns + self.box[1].start, rows + self.box[0].start]) + 0.5


def circle_mask(circle: tuple[float, float, float], shape: tuple[int, ...]) -> Array:
    column, row, radius = circle
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return (columns - column) ** 2 <= radius**2 - (rows - row) ** 2


def find_balls(mask: Array, camera: Camera, diameter: float) -> list[Ball]:
    """A ball for each patch of the mask, largest first. Only perspective needs the diameter."""
    labels, _ = label_regions(mask)
    areas = np.bincount(labels[mask], minlength=1)
    balls = []
    for label in np.argsort(-areas):
        if areas[label] < max(_FEWEST_PIXELS, areas.max() / 10):
            break
        region = labels == label
        box = bounding_box(region)
        centre, radius = _fit_ball(_outline(region), camera, diameter / 2)
        balls.append(Ball(camera, centre, radius, box, region[box]))
    if not balls:
        raise UnshadeError(f"the ball covers under {_FEWEST_PIXELS} pixels: check its mask")
    return balls


def _rays(camera: Camera, pixels: Array) -> tuple[Array, Array]:
    origins, per_metre = camera.rays(pixels[:, 1] - 0.5, pixels[:, 0] - 0.5)
    return origins, unit(per_metre)


def _outline(region: Array) -> Array:
    """The image coordinates between inside and outside pixels; the picture's edge has none."""
    beside = np.argwhere(region[:, 1:] != region[:, :-1])[:, ::-1] + np.array([1, 0.5])
    below = np.argwhere(region[1:] != region[:-1])[:, ::-1] + np.array([0.5, 1])
    return np.concatenate([beside, below])


def _fit_ball(outline: Array, camera: Camera, radius: float) -> tuple[Array, float]:
    """Fit a circle, or under perspective a cone of rays, ignoring a stand or a bite in the mask."""
    not_round = UnshadeError("the ball's mask is not round: paint only the ball white")
    if len(outline) < 10:
        raise not_round
    origins, rays = _rays(camera, outline)
    # Both are planes through the outline's points: on the unit sphere, or on a paraboloid.
    if camera.is_perspective:
        terms, values = rays, np.ones(len(rays))
    else:
        terms, values = origins + np.array([0, 0, 1]), dot(origins, origins)
    picks = np.random.default_rng(0).integers(len(terms), size=(100, 3))
    guesses = (np.linalg.pinv(terms[picks]) @ values[picks, None])[..., 0]
    misses = np.abs(guesses @ terms.T - values)
    typical = np.median(misses, axis=1)
    kept = misses[typical.argmin()] <= 5 * typical.min() + 1e-12
    plane = np.linalg.lstsq(terms[kept], values[kept], rcond=None)[0]
    if camera.is_perspective:
        sine = np.sqrt(max(1 - 1 / (plane @ plane), 1e-12))
        centre = unit(plane) * radius / sine
    else:
        centre = plane * (0.5, 0.5, 0)
        radius = float(np.sqrt(max(plane[2] + centre @ centre, 1e-24)))
    distances = np.linalg.norm(np.cross(centre - origins, rays), axis=1)
    size_px = np.ptp(outline, axis=0).max() / 2
    if np.quantile(np.abs(distances / radius - 1), 0.7) > _MOST_WOBBLE + 0.5 / size_px:
        raise not_round
    return centre, radius
