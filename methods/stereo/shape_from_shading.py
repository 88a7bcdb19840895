"""Shape from one photo of a matte surface of one colour.

Normals are smoothed and put back on the cone that their brightness allows (Worthington and Hancock
1999), and made integrable in between (Frankot and Chellappa 1988). Unlike those papers, it starts
from the inflated outline and works from coarse to fine.
"""

import numpy as np

from ...core.arrays import Array, dot, unit
from ...core.colour import grey
from ...core.errors import UnshadeError
from ...core.lights import Lights
from ...core.progress import track
from ...core.sample import Sample
from .method_settings import ShadingSettings
from .resampling import block_means, block_sums, blurred, enlarged, reduction_step
from .robust import fit_l1
from .surface.height import integrate

_COARSEST_PIXELS, _FINEST_PIXELS = 2500, 150_000
_ROUNDS = 15
# Anything this much brighter than the first shape predicts is gloss, not albedo.
_HIGHLIGHT = 1.2


def solve(sample: Sample, settings: ShadingSettings) -> Sample:
    """With no light given, its direction is estimated from the inflated outline."""
    index, mask = _chosen_photo(sample, settings), sample.mask
    light = sample.lights and sample.lights.take(np.array([index]))
    photo = sample.layers["images"][index] / (light.intensities[0] if light else 1)
    brightness = grey(photo)[..., None]
    if not brightness[mask].any():
        raise UnshadeError("the photo is black where the mask is")
    finest = reduction_step(int(mask.sum()), _FINEST_PIXELS)
    levels = max(0, int(np.log2(reduction_step(int(mask.sum()), _COARSEST_PIXELS) / finest)))
    steps = [finest << level for level in range(levels, -1, -1)]

    covered = block_sums(mask, steps[0]) > 0
    normal, values = _inflated(covered), block_means(brightness, mask, steps[0])[..., 0]
    if light is None:
        if covered.all():
            raise UnshadeError(
                "give the light's direction with --light X,Y,Z, or an outline with --mask"
            )
        light = Lights.distant(fit_l1(values[covered][:, None], normal[covered]).T)
    towards = light.directions[0]
    albedo = _albedo(values[covered], normal[covered] @ towards, bool(covered.all()))
    for step in track(steps, "Solving"):
        if step != steps[0]:
            finer = block_sums(mask, step) > 0
            normal, covered = unit(enlarged(normal, covered, 2, finer.shape)), finer
        cosine = block_means(brightness, mask, step)[..., 0] / albedo
        for _ in range(_ROUNDS):
            normal = _on_cone(normal, towards, cosine)
            normal = unit(blurred(normal, covered, settings.smoothness))
            normal = _normals_of(integrate(normal, covered), covered)
    normal = unit(enlarged(normal, covered, finest, mask.shape))
    shading = np.maximum(normal @ towards, 0)[..., None]
    residual = np.abs(brightness / albedo - shading)
    normal = _on_cone(normal, towards, brightness[..., 0] / albedo)
    colour = photo[mask].mean(axis=0, dtype=np.float64)
    layers = {"normal": normal, "albedo": colour * albedo / grey(colour), "residual": residual}
    inside = mask[..., None].astype(np.float32)
    layers = {name: layer.astype(np.float32) * inside for name, layer in layers.items()}
    return Sample(layers, lights=light, record={"photo": index + 1})


def _chosen_photo(sample: Sample, settings: ShadingSettings) -> int:
    count = len(sample.layers["images"])
    if settings.photo is None:
        return int(sample.lights.directions[:, 2].argmax()) if sample.lights else 0
    if settings.photo > count:
        raise UnshadeError(f"photo {settings.photo} was asked for, but there are {count}")
    return settings.photo - 1


def _inflated(mask: Array) -> Array:
    """The normals of a balloon with this outline: a disc gives a sphere, and no outline a plane."""
    if mask.all():
        return np.broadcast_to(np.array([0, 0, 1], np.float32), (*mask.shape, 3))
    from scipy.sparse import diags, kronsum
    from scipy.sparse.linalg import spsolve

    rows, columns = (diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n)) for n in mask.shape)
    inside = mask.ravel()
    squared = np.zeros(mask.shape)
    squared[mask] = spsolve(
        kronsum(columns, rows, "csr")[inside][:, inside], np.full(mask.sum(), 4.0)
    )
    down, across = (slope[1:-1, 1:-1] for slope in np.gradient(np.pad(squared, 1)))
    return unit(np.dstack([-across, down, 2 * np.sqrt(squared)])).astype(np.float32)


def _albedo(values: Array, shading: Array, is_relief: bool) -> float:
    """A rounded object faces the light somewhere; a shallow relief faces the camera on average."""
    brightest = float(np.quantile(values, 0.98))
    usual = float(np.median(values)) / max(float(np.median(shading)), 0.05)
    matte = min(brightest, _HIGHLIGHT * usual)
    return (max(usual, matte) if is_relief else matte) or float(values.max())


def _on_cone(normal: Array, light: Array, cosine: Array) -> Array:
    """The nearest normals that make the given cosine with the light; shadows only bound it."""
    now = dot(normal, light)
    cosine = np.where(cosine < 0.02, np.minimum(now, cosine), np.minimum(cosine, 1))[..., None]
    aside = unit(normal - now[..., None] * light)
    return unit(cosine * light + np.sqrt(np.maximum(1 - cosine**2, 0)) * aside)


def _normals_of(height: Array, mask: Array) -> Array:
    """Each pixel's normal as the mean of those of its edges, which suits steep outlines."""
    angles = []
    for axis in (1, 0):
        joined = mask & np.roll(mask, -1, axis)
        np.moveaxis(joined, axis, 0)[-1] = False
        edge = np.arctan(np.roll(height, -1, axis) - height) * joined
        count = np.maximum(joined.astype(np.float32) + np.roll(joined, 1, axis), 1)
        angles.append((edge + np.roll(edge, 1, axis)) / count)
    return unit(np.dstack([-np.tan(angles[0]), np.tan(angles[1]), np.ones_like(height)]))
