"""Photometric stereo under nearby LEDs (Quéau, Durix, Wu, Cremers, Lauze and Durou 2018).

The image model is the paper's. Rather than descend on depth, it alternates on a small copy between
normals, their integral and each region's distance, and then solves every pixel at full size.
"""

from dataclasses import replace

import numpy as np

from ...core.arrays import Array, dot
from ...core.camera import Camera
from ...core.colour import grey
from ...core.errors import UnshadeError, warn
from ...core.lights import Lights
from ...core.progress import track
from ...core.sample import Sample
from .light_fitting import light_colours, refine_lights
from .method_settings import NearLightSettings
from .observations import check_spread, solve_pixels
from .regions import label_regions
from .resampling import enlarged, reduced, reduction_step
from .robust import fit_l1, lit_weights, shade, solve_l1
from .surface.height import depth_from_height, integrate

_WORKING_PIXELS = 20_000
_SEARCH_PIXELS = 1000
_SMALLEST_REGION = 100
_ROUNDS = 6
_SETTLED = 2e-4


def solve(sample: Sample, settings: NearLightSettings) -> Sample:
    lights, camera, mask = sample.lights, sample.camera, sample.mask
    if lights is None or lights.positions_m is None:
        raise UnshadeError(
            "near-light needs the LEDs' positions: give --lights with position_x, position_y and "
            "position_z, or several mirror balls with --ball-diameter"
        )
    if camera is None:
        raise UnshadeError("near-light needs the camera: give --fov, --intrinsics or --frame-width")
    step = reduction_step(int(mask.sum()), _WORKING_PIXELS)
    small = reduced(sample, step)
    coarse, lights = _coarse_depth(small, lights, settings)
    depth = enlarged(coarse[..., None], small.mask, step, mask.shape)
    distance = float(depth[mask].mean(dtype=np.float64))
    middle = camera.points(depth)[mask].mean(axis=0, dtype=np.float64)
    seen_from_middle = lights.arriving_at(middle[None])[0][0].astype(np.float32)
    check_spread(seen_from_middle)
    lights = replace(lights, directions=seen_from_middle)

    def solve_band(pixels: Array, points: Array) -> dict[str, Array]:
        return solve_l1(pixels / lights.intensities[:, None], _vectors(lights, points))

    layers = solve_pixels(sample, solve_band, camera.points(depth))
    detailed = _shape_at(layers["normal"], mask, camera, depth[..., 0], "horn-brooks")
    layers["depth"] = (detailed * mask)[..., None]
    return Sample(layers, lights=lights, record={"distance_m": distance})


def _vectors(lights: Lights, points: Array) -> Array:
    """(3, N, P) vectors towards the lights, as long as the light that arrives is strong."""
    directions, factor = lights.arriving_at(points)
    return np.ascontiguousarray((directions * factor[..., None]).T, np.float32)


def _coarse_depth(
    small: Sample, lights: Lights, settings: NearLightSettings
) -> tuple[Array, Lights]:
    """(H, W) depth, and the lights with any refined intensities."""
    camera, mask = small.camera, small.mask
    assert camera is not None
    pixels = small.layers["images"][:, mask]
    if settings.refine_intensities:
        tints = light_colours(pixels / lights.intensities[:, None])
        lights = replace(lights, intensities=lights.intensities * tints)
    given = small.record.get("distance_m")
    # Three lights fit any distance.
    searching = settings.refine_distance and len(lights) > 3
    if not (given or searching or (given := _aimed_distance(lights))):
        raise UnshadeError("the object's distance cannot be found here: give --distance")
    depth = np.full(mask.shape, given or _aimed_distance(lights) or _rig_size(lights), np.float32)
    start = float(depth[0, 0])
    labels = label_regions(mask)[0][mask]
    large = np.flatnonzero(np.bincount(labels) >= _SMALLEST_REGION)
    normal = np.zeros((*mask.shape, 3), np.float32)
    for turn in track(range(_ROUNDS * (3 if settings.refine_intensities else 1)), "Finding depth"):
        before = depth[mask]
        values = grey(pixels / lights.intensities[:, None])
        if searching:
            # A plane fits a round object poorly, so at first only a wild guess is corrected.
            is_guess = turn == 0 and not (given or _aimed_distance(lights))
            rays = camera.points(0.0)[mask], (camera.points(1.0) - camera.points(0.0))[mask]
            regions = [labels == label for label in large] if turn and len(large) else [labels > 0]
            depths = before.copy()
            for region in regions if turn or is_guess else ():
                reach = 3.0 if is_guess else 0.3 if turn < 3 else 0.05
                depths[region] *= _best_scale(
                    values, lights, rays, before, region, reach, settings.refine_intensities
                )
            depth[mask] = depths
        vectors = _vectors(lights, camera.points(depth[..., None])[mask])
        if settings.refine_intensities:
            some = slice(None, None, max(1, len(labels) // _SEARCH_PIXELS))
            factors = _intensity_factors(values[:, some], vectors[..., some])
            lights = replace(lights, intensities=lights.intensities * factors)
            values = values / factors
        normal[mask] = fit_l1(values, vectors, 6).T
        normal /= np.maximum(np.sqrt(dot(normal, normal)), 1e-20)[..., None]
        depth = _shape_at(normal, mask, camera, depth, "bilateral")
        if turn and np.abs(depth[mask] / before - 1).mean() < _SETTLED:
            break
    if given and not 0.7 < (found := float(depth[mask].mean())) / start < 1.4:
        warn(f"the photos put the object {found:.3g} m away, not {start:.3g} m: check the lights")
    return depth, lights


def _shape_at(normal: Array, mask: Array, camera: Camera, depth: Array, integrator: str) -> Array:
    """The depth that the normals integrate to, with each region as far away as in ``depth``."""
    height = integrate(normal, mask, camera, integrator)  # type: ignore[arg-type]
    shaped = depth_from_height(height, mask, camera, float(depth[mask].mean()))
    labels, _ = label_regions(mask)
    counts = np.maximum(np.bincount(labels.ravel()), 1)
    wanted, found = (np.bincount(labels.ravel(), d.ravel()) / counts for d in (depth, shaped))
    if camera.is_perspective:
        return shaped * (wanted / np.maximum(found, 1e-12)).astype(np.float32)[labels]
    return shaped + (wanted - found).astype(np.float32)[labels]


def _best_scale(
    values: Array,
    lights: Lights,
    rays: tuple[Array, Array],
    depths: Array,
    region: Array,
    reach: float,
    free_intensities: bool,
) -> float:
    """The factor on a region's depths, with a logarithm within ``reach``, that fits best."""
    chosen = np.flatnonzero(region)[:: max(1, int(region.sum()) // _SEARCH_PIXELS)]
    values = values[:, chosen] / np.maximum(values[:, chosen].mean(axis=0), 1e-20)
    origins, offsets = rays[0][chosen], rays[1][chosen] * depths[chosen, None]
    lit = lit_weights(values)

    def misfit(log_scale: float) -> float:
        vectors = _vectors(lights, origins + offsets * np.float32(np.exp(log_scale)))
        if free_intensities:
            vectors = vectors * _intensity_factors(values, vectors)
        fitted = np.maximum(shade(vectors, fit_l1(values, vectors, 4)), 0)
        return float(np.mean(lit * np.sqrt(np.abs(values - fitted) + 1e-3)))

    best, count = 0.0, 41 if reach > 1 else 7
    while reach > 2e-3:
        tries = best + np.linspace(-reach, reach, count)
        best = float(tries[np.argmin([misfit(value) for value in tries])])
        reach, count = 2 * reach / (count - 1) * 2 / 3, 5
    return float(np.exp(best))


def _intensity_factors(values: Array, vectors: Array) -> Array:
    refined = refine_lights(values, vectors, rounds=3)
    before, after = (np.abs(v).sum(axis=(0, 2)) + 1e-20 for v in (vectors, refined))
    return (after / before)[:, None]


def _aimed_distance(lights: Lights) -> float | None:
    """The depth at which the lights' directions meet, which is the middle of the object."""
    assert lights.positions_m is not None
    across = np.eye(3) - lights.directions[:, :, None] * lights.directions[:, None]
    middle = np.linalg.pinv(across.sum(0), 1e-4) @ np.einsum(
        "nij,nj->i", across, lights.positions_m
    )
    return -float(middle[2]) if middle[2] < -0.05 * _rig_size(lights) else None


def _rig_size(lights: Lights) -> float:
    assert lights.positions_m is not None
    return 2 * float(np.linalg.norm(lights.positions_m, axis=1).max())
