"""Lights from their reflections in mirror balls."""

from collections.abc import Sequence

import numpy as np

from ....core.arrays import Array, dot, unit
from ....core.colour import grey
from ....core.errors import UnshadeError
from ....core.lights import Lights
from ....core.sample import Sample
from ..regions import label_regions
from .balls import Ball

# A highlight is this many times brighter than most of its ball, and covers little of it.
_LEAST_CONTRAST = 2.5
_MOST_SHARE = 0.2
_FEWEST_FOR_BACKGROUND = 5


def lights_from_mirror_balls(
    target: Sample, balls: Sequence[Ball], distance_m: float | None
) -> Lights:
    """Directions averaged over the balls or, given the object's distance, LED positions."""
    starts, rays = map(np.array, zip(*(_reflections(target, ball) for ball in balls), strict=True))
    if distance_m is None:
        return Lights.distant(rays.sum(axis=0))
    across = np.eye(3) - rays[..., :, None] * rays[..., None, :]
    positions = (np.linalg.pinv(across.sum(0)) @ (across @ starts[..., None]).sum(0))[..., 0]
    ahead = (dot(positions - starts, rays) > balls[0].radius).all(axis=0)
    if not ahead.all():
        raise UnshadeError(
            f"the reflections in {_photo_name(target, int(ahead.argmin()))} do not meet at a lamp: "
            "check --fov, set the balls wider apart, or drop --ball-diameter for distant lights"
        )
    offsets = positions + np.array([0, 0, distance_m])
    distant = Lights.distant(offsets, float(dot(offsets, offsets).mean()))
    return Lights(distant.directions, distant.intensities, positions.astype(np.float32))


def _reflections(target: Sample, ball: Ball) -> tuple[Array, Array]:
    """For each photo, the highlight's point on the ball and the way from there to its lamp."""
    images = target.layers["images"]
    crops = np.array([grey(images[(index, *ball.box)]) for index in range(len(images))])
    # The room's own reflections are in every photo, and the lamp's in few.
    room = crops.min(axis=0) if len(crops) >= _FEWEST_FOR_BACKGROUND else 0
    highlights = []
    for index, crop in enumerate(crops):
        if (found := _highlight((crop - room) * ball.covered, ball)) is None:
            raise UnshadeError(
                f"the mirror ball shows no highlight in {_photo_name(target, index)}: "
                "check the ball's mask, or remove that photo"
            )
        highlights.append(found)
    points, normals, views = ball.surface_at(np.array(highlights))
    return points, unit(2 * dot(normals, views)[:, None] * normals - views)


def _highlight(brightness: Array, ball: Ball) -> Array | None:
    """The centre of the bright patch that holds the most light."""
    peak, usual = brightness.max(), np.median(brightness[ball.covered])
    if peak <= _LEAST_CONTRAST * usual:
        return None
    excess = brightness - (usual + 0.3 * (peak - usual))
    labels, _ = label_regions(excess > 0)
    energies = np.bincount(labels.ravel(), np.maximum(excess, 0).ravel() ** 3)
    rows, columns = np.nonzero(labels == energies[1:].argmax() + 1)
    if len(rows) > _MOST_SHARE * ball.covered.sum():
        return None
    return np.average(ball.coordinates(rows, columns), axis=0, weights=excess[rows, columns])


def _photo_name(target: Sample, index: int) -> str:
    return target.record["photos"][index] if "photos" in target.record else f"photo {index + 1}"
