"""Photometric stereo under nearby LEDs (Quéau, Durix, Wu, Cremers, Lauze and Durou 2018).

The image model is the paper's. Rather than descend on depth, it alternates on a small copy between
normals, their integral and each region's distance, and then solves every pixel at full size.
"""

from dataclasses import replace

import numpy as np

from ...core.arrays import Array, unit
from ...core.camera import Camera
from ...core.colour import grey
from ...core.errors import UnshadeError, warn
from ...core.lights import Lights
from ...core.progress import track
from ...core.sample import Sample
from .distance_search import DistanceSearch, aimed_distance, intensity_factors, light_vectors
from .family import Integrator
from .light_fitting import light_colours
from .method_settings import NearLightSettings
from .observations import check_spread, solve_pixels
from .regions import label_regions
from .resampling import enlarged, reduced, reduction_step, scattered_pixels
from .robust import fit_l1, solve_l1
from .surface.height import depth_from_height, integrate

_WORKING_PIXELS = 20_000
_SEARCH_PIXELS = 1000
_SMALLEST_REGION = 100
# How far each round may move a region, as the logarithm of a factor on its depth.
_REACHES = (0.3, 0.3, 0.05, 0.05, 0.05)
_SETTLED = 2e-4


def solve(sample: Sample, settings: NearLightSettings) -> Sample:
    given, camera, mask = sample.lights, sample.camera, sample.mask
    if given is None or given.positions_m is None:
        raise UnshadeError(
            "near-light needs the LEDs' positions: give --lights with position_x, position_y and "
            "position_z, or several mirror balls with --ball-diameter"
        )
    if camera is None:
        raise UnshadeError("near-light needs the camera: give --fov, --intrinsics or --frame-width")
    if len(given) < 3:
        check_spread(given.directions)
    step = reduction_step(int(mask.sum()), _WORKING_PIXELS)
    small = reduced(sample, step)
    coarse, lights = _coarse_depth(small, given, settings)
    depth = enlarged(coarse[..., None], small.mask, step, mask.shape)
    points = camera.points(depth)
    middle = points[mask].mean(axis=0, dtype=np.float64)
    lights = replace(lights, directions=lights.arriving_at(middle[None])[0][0].astype(np.float32))
    check_spread(lights.directions)

    def solve_band(pixels: Array, at: Array) -> dict[str, Array]:
        return solve_l1(pixels / lights.intensities[:, None], light_vectors(lights, at))

    layers = solve_pixels(sample, solve_band, points)
    del points
    detailed = _shape_at(layers["normal"], mask, camera, depth[..., 0], "horn-brooks")
    layers["depth"] = (detailed * mask)[..., None]
    return Sample(layers, lights=lights, record={"distance_m": -float(middle[2])})


def _coarse_depth(
    small: Sample, lights: Lights, settings: NearLightSettings
) -> tuple[Array, Lights]:
    """(H, W) depth, and the lights with any refined intensities."""
    camera, mask, images = small.camera, small.mask, small.layers["images"]
    assert camera is not None
    free = settings.refine_intensities
    if free:
        tints = light_colours(images[:, mask] / lights.intensities[:, None])
        lights = replace(lights, intensities=lights.intensities * tints)

    def search_in(region: Array) -> tuple[DistanceSearch, tuple[Array, Array]]:
        pixels = scattered_pixels(region, _SEARCH_PIXELS)
        values = grey(images[(slice(None), *pixels)] / lights.intensities[:, None])
        return DistanceSearch(values, lights, *camera.rays(*pixels), free), pixels

    # Three lights fit any distance.
    searching = settings.refine_distance and len(lights) > 3
    given = small.record.get("distance_m")
    start = given or aimed_distance(lights)
    if not (start or searching):
        raise UnshadeError("the object's distance cannot be found here: give --distance")
    depth = np.full(mask.shape, start or search_in(mask)[0].best_plane(), np.float32)
    labels, _ = label_regions(mask)
    large = np.flatnonzero(np.bincount(labels[mask]) >= _SMALLEST_REGION)
    regions = [labels == label for label in large] or [mask]
    normal = np.zeros((*mask.shape, 3), np.float32)
    # A plane fits a round object poorly, so the first round finds a shape before it is moved.
    for reach in track((0, *_REACHES * (3 if free else 1)), "Finding depth"):
        before = depth[mask]
        for region in regions if reach and searching else ():
            search, pixels = search_in(region)
            depth[region] *= search.best_scale(depth[pixels], reach)
        if free:
            search, pixels = search_in(mask)
            factors = intensity_factors(search.values, search.vectors_at(depth[pixels]))
            lights = replace(lights, intensities=lights.intensities * factors)
        vectors = light_vectors(lights, camera.points(depth[..., None])[mask])
        values = grey(images[:, mask] / lights.intensities[:, None])
        normal[mask] = unit(fit_l1(values, vectors, 6).T)
        depth = _shape_at(normal, mask, camera, depth, "bilateral")
        if reach and np.abs(depth[mask] / before - 1).mean() < _SETTLED:
            break
    if given and not 0.7 < (found := float(depth[mask].mean())) / given < 1.4:
        warn(f"the photos put the object {found:.3g} m away, not {given:.3g} m: check the lights")
    return depth, lights


def _shape_at(
    normal: Array, mask: Array, camera: Camera, depth: Array, integrator: Integrator
) -> Array:
    """The depth that the normals integrate to, with each region as far away as in ``depth``."""
    height = integrate(normal, mask, camera, integrator)
    shaped = depth_from_height(height, mask, camera, float(depth[mask].mean()))
    labels, _ = label_regions(mask)
    counts = np.maximum(np.bincount(labels.ravel()), 1)
    wanted, found = (np.bincount(labels.ravel(), d.ravel()) / counts for d in (depth, shaped))
    if camera.is_perspective:
        return shaped * (wanted / np.maximum(found, 1e-12)).astype(np.float32)[labels]
    return shaped + (wanted - found).astype(np.float32)[labels]
