"""What per-pixel solvers share: checking the lights, and walking a large stack in bands."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ...core.errors import UnshadeError, warn
from ...core.lights import Lights
from ...core.progress import track
from ...core.sample import Sample

# Small enough for a band's working arrays to stay in the processor's cache.
_BAND_OBSERVATIONS = 250_000
# The lights' weakest direction against their strongest: noise grows by the inverse.
_POOR_SPREAD, _NO_SPREAD = 0.1, 1e-3


def without_truth(sample: Sample) -> Sample:
    """Only what a real capture would have."""
    layers = {name: sample.layers[name] for name in ("images", "mask") if name in sample.layers}
    return Sample(layers, sample.camera, sample.lights)


def pick_lights(sample: Sample, count: int | None, rng: np.random.Generator) -> Sample:
    """The sample under ``count`` of its lights, or under all of them."""
    available = len(sample.layers["images"])
    if count is None:
        return sample
    if count > available:
        raise UnshadeError(f"{count} lights were asked for, but there are {available} photos")
    picked = np.sort(rng.choice(available, count, replace=False))
    if names := sample.record.get("photos"):
        sample = replace(sample, record={**sample.record, "photos": [names[i] for i in picked]})
    return sample.take_lights(picked)


def distant_lights(sample: Sample) -> Lights:
    """The sample's lights, checked for a solver that takes them as distant."""
    lights = sample.lights
    if lights is None:
        raise UnshadeError(
            "this method needs the light directions: give --lights FILE, --mirror-ball PATH or "
            "--ring ELEVATION, or run the method uncalibrated"
        )
    if len(lights) != (count := len(sample.layers["images"])):
        raise UnshadeError(f"there are {len(lights)} lights, but {count} photos")
    if lights.positions_m is not None and not np.ptp(lights.directions, axis=0).any():
        raise UnshadeError("these lights have only positions: give --distance, or run near-light")
    check_spread(lights.directions)
    if lights.positions_m is not None:
        warn(
            "the lights are near the object, but this method takes them as distant: try near-light"
        )
    if sample.camera is not None and sample.camera.is_perspective:
        warn("the camera is perspective, but this method takes it as orthographic")
    return lights


def check_spread(directions: Array) -> None:
    """Refuse lights that cannot determine a normal, and warn of those that barely do."""
    count = len(directions)
    if count < 3:
        raise UnshadeError(
            f"normals need three or more lights, not {count}: "
            "reshoot with six or more around the object, or run shape-from-shading on one photo"
        )
    if np.median(directions[:, 2]) < 0:
        raise UnshadeError(
            "most lights are behind the object: directions must point at the lights, with x to "
            "the right, y up and z towards the camera"
        )
    _, strengths, axes = np.linalg.svd(directions, full_matrices=False)
    spread = strengths / strengths[0]
    if spread[2] < _POOR_SPREAD:
        right, up, towards = np.abs(axes[2])
        if spread[1] < 2 * _POOR_SPREAD:
            fault, cure = (
                "come from nearly one direction",
                "30 to 60 degrees from the camera, all round",
            )
        else:
            fault = "lie in one plane" if spread[2] < _NO_SPREAD else "lie nearly in one plane"
            cure = "above and below the object" if up > right else "to its left and right"
            cure = "nearer the camera" if towards > max(right, up) else cure
        message = f"the lights {fault}, so normals are ill-conditioned: reshoot with lights {cure}"
        if spread[2] < _NO_SPREAD:
            raise UnshadeError(message)
        warn(message)
    elif count == 3:
        warn("three lights leave shadowed normals ill-conditioned: reshoot with six or more")


def single_light(direction: tuple[float, float, float]) -> Lights:
    if not any(direction):
        raise UnshadeError("the light's direction cannot be zero")
    return Lights.distant(np.array([direction]))


def bands(sample: Sample, label: str = "Solving") -> Iterator[slice]:
    """Slices of rows that together cover the sample, with progress reports."""
    count, height, width, _ = sample.layers["images"].shape
    rows = max(1, _BAND_OBSERVATIONS // (count * width))
    return track([slice(top, top + rows) for top in range(0, height, rows)], label)


def solve_pixels(
    sample: Sample, solver: Callable[..., Mapping[str, Array]], *extras: Array
) -> dict[str, Array]:
    """Layers from a solver that maps (N, P, 3) pixel values to named (P, C) arrays.

    The solver is also given the same P pixels of each (H, W, C) image in ``extras``.
    """
    mask, images = sample.mask, sample.layers["images"]
    if not mask.any():
        raise UnshadeError("the mask is empty")
    layers: dict[str, Array] = {}
    for rows in bands(sample):
        inside = mask[rows]
        if not inside.any():
            continue
        pixels = images[:, rows].reshape(len(images), -1, 3)
        pixels = pixels if inside.all() else pixels.compress(inside.ravel(), axis=1)
        for name, values in solver(pixels, *(extra[rows][inside] for extra in extras)).items():
            if name not in layers:
                layers[name] = np.zeros((*mask.shape, values.shape[1]), np.float32)
            layers[name][rows][inside] = values
    return layers
