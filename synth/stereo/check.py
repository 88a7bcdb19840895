"""Whether a stereo sample's layers agree with one another."""

import numpy as np

from ...core.arrays import Array, dot, unit
from ...core.colour import grey
from ...core.sample import Sample

_MOST_PIXELS, _MOST_LIGHTS = 4000, 256
_FEWEST_PIXELS = 30
_MOST_TILT_DEG = 15
_MIRRORS = {
    "x is flipped": np.diag([-1, 1, 1]),
    "y is flipped": np.diag([1, -1, 1]),
    "x and y are flipped": np.diag([-1, -1, 1]),
    "x and y are swapped": np.eye(3)[[1, 0, 2]],
}


def check(sample: Sample) -> list[str]:
    """A public layout has no depth, so only its lights are held against its normals."""
    if sample.lights is None or len(sample.lights) != len(sample.layers["images"]):
        return ["it does not have one light for each image"]
    if "normal" not in sample.layers:
        return ["it has no true normals"]
    if not sample.mask.any():
        return ["its mask is empty"]
    normals, points = sample.layers["normal"], np.zeros((*sample.shape, 3), np.float32)
    for name, vectors in (("normals", normals[sample.mask]), ("lights", sample.lights.directions)):
        if not np.allclose(dot(vectors, vectors), 1, atol=2e-3):
            return [f"its {name} are not unit vectors"]
    problems = []
    if (depth := sample.layers.get("depth")) is not None:
        if sample.camera is None or sample.shape != (sample.camera.height, sample.camera.width):
            return ["it has no camera of its layers' size"]
        if ((depth[..., 0] > 0) != sample.mask).any():
            return ["its depth and its mask cover different pixels"]
        points = sample.camera.points(depth)
        problems = _depth_problems(points, normals, sample.mask)
    return (
        [] if sample.mask.sum() < _FEWEST_PIXELS else problems or _shading_problems(sample, points)
    )


def _depth_problems(points: Array, normals: Array, mask: Array) -> list[str]:
    """The step between neighbouring pixels lies in the surface, square to their mean normal."""
    steps, between = [], []
    for first, second in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        both = mask[first] & mask[second]
        steps.append(unit((points[second] - points[first])[both]))
        between.append(unit((normals[first] + normals[second])[both]))
    step, normal = np.concatenate(steps), np.concatenate(between)

    def tilt_deg(candidate: Array) -> float:
        sines = np.abs(dot(step, candidate)).clip(0, 1)
        return float(np.degrees(np.arcsin(np.percentile(sines, 60)))) if len(step) else 0

    found = tilt_deg(normal)
    for fault, mirror in _MIRRORS.items():
        if tilt_deg(normal @ mirror) < 0.7 * found:
            return [f"its normals disagree with its depth, as if {fault}"]
    # A coarse picture steps over detail that its normals still show.
    allowed = _MOST_TILT_DEG * max(1, 30 / np.sqrt(mask.sum()))
    return [f"its normals are {found:.0f} degrees from its depth"] if found > allowed else []


def _shading_problems(sample: Sample, points: Array) -> list[str]:
    """Whatever the material, a pixel is brighter under the lights that it faces.

    Shadows and highlights keep that correlation well below 1, so it is held against what the usual
    mistakes would score rather than against a fixed level.
    """
    assert sample.lights
    some = slice(None, None, len(sample.lights) // _MOST_LIGHTS + 1)
    lights = sample.lights.take(some)
    if len(lights) < 3:
        return []
    rows, columns = (axis[:: len(axis) // _MOST_PIXELS + 1] for axis in np.nonzero(sample.mask))
    images = sample.layers["images"][some, rows, columns]
    normals = sample.layers["normal"][rows, columns]
    directions, strength = lights.arriving_at(points[rows, columns])
    values = grey(images.clip(0) / lights.intensities[:, None]).T / np.maximum(strength, 1e-9)
    if not values.any():
        return ["its images are black"]
    # Albedo is divided out, but not so far that a black pixel's noise counts as much as the rest.
    observed = _centred(np.sqrt(values / (values.mean(axis=1, keepdims=True) + values.mean())))

    def agreement(candidates: Array) -> float:
        facing = _centred(np.sqrt(dot(candidates, normals[:, None]).clip(0)))
        return float(dot(unit(observed.ravel()), unit(facing.ravel())))

    found = agreement(directions)
    mistakes = {fault: directions @ mirror for fault, mirror in _MIRRORS.items()}
    mistakes["they are out of order"] = np.roll(directions, 1, axis=-2)
    for fault, candidates in mistakes.items():
        if agreement(candidates) > found + 0.2:
            return [f"its lights disagree with its shading, as if {fault}"]
    if len(lights) >= 8 and found < 0.15:
        return [f"its lights disagree with its shading: their correlation is {found:.2f}"]
    return []


def _centred(values: Array) -> Array:
    return values - values.mean(axis=1, keepdims=True)
