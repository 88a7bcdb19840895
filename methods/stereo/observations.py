"""What per-pixel solvers share: checking the lights, and walking a large stack in bands."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ...core.arrays import Array
from ...core.errors import UnshadeError, warn
from ...core.lights import Lights
from ...core.progress import track
from ...core.sample import Sample

# Small enough for a band's working arrays to stay in the processor's cache.
_BAND_OBSERVATIONS = 250_000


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
    return sample.take_lights(np.sort(rng.choice(available, count, replace=False)))


def distant_lights(sample: Sample) -> Lights:
    """The sample's lights, checked for a solver that takes them as distant."""
    lights = sample.lights
    if lights is None:
        raise UnshadeError("this method needs the light directions: give a file with --lights")
    if len(lights) < 3 or np.linalg.matrix_rank(lights.directions, tol=1e-3) < 3:
        raise UnshadeError("normals need three or more lights that do not lie in one plane")
    if lights.positions_m is not None:
        warn("the lights are near the object, but this method takes them as distant")
    if sample.camera is not None and sample.camera.is_perspective:
        warn("the camera is perspective, but this method takes it as orthographic")
    return lights


def bands(sample: Sample, label: str = "Solving") -> Iterator[slice]:
    """Slices of rows that together cover the sample, with progress reports."""
    count, height, width, _ = sample.layers["images"].shape
    rows = max(1, _BAND_OBSERVATIONS // (count * width))
    return track([slice(top, top + rows) for top in range(0, height, rows)], label)


def solve_pixels(
    sample: Sample, solver: Callable[[Array], Mapping[str, Array]]
) -> dict[str, Array]:
    """Layers from a solver that maps (N, P, 3) pixel values to named (P, C) arrays."""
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
        for name, values in solver(pixels).items():
            if name not in layers:
                layers[name] = np.zeros((*mask.shape, values.shape[1]), np.float32)
            layers[name][rows][inside] = values
    return layers
