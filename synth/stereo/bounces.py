"""Interreflection for all the lights at once.

Which surface sees which does not depend on the light, so bounce rays are traced once. Each patch
that they reach is lit directly by every light, and sparse matrices then carry that light from patch
to patch, and on to the pixels.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from ...core.arrays import Array, dot
from ..patches import TILE, Patches, carry
from ..rays import Hits, Tracer
from .gloss import GlossyRays, lobe_albedos
from .scene import Scene, Surface

_PIXEL_RAYS = 1_500_000
_RAYS_A_PIXEL = (16, 160)
_RAYS_A_PATCH = 32
_LIGHTS_AT_ONCE = 16
_POOL_SHARPNESS = 100
_POOL_REACH = 0.007
"""As a share of the object's size."""


def bounced_light(
    scene: Scene, tracer: Tracer, mask: Array, surface: Surface, hits: Hits, bounces: int
) -> Array:
    """The (P, N, 3) light that reaches the camera by way of other parts of the object."""
    indirect = np.zeros((len(hits), len(scene.lights), 3), np.float32)
    if not bounces or not len(hits):
        return indirect
    rows, columns = np.nonzero(mask)
    slots = rows % TILE * TILE + columns % TILE
    patches = Patches(tracer)
    to_pixels = patches.gather(hits, int(np.clip(_PIXEL_RAYS // len(hits), *_RAYS_A_PIXEL)), slots)
    matte = scene.material.model == "lambert"
    glossy_rays = None if matte else GlossyRays(scene, tracer, patches, surface, hits, slots)
    if not patches.count:
        return indirect

    # Later bounces are dim and smooth, so only coarse patches gather them, for all inside.
    gatherers = np.unique(patches.find(patches.impacts, fine=False))
    receivers = tracer.resolve(patches.impacts.take(gatherers))
    to_gatherers = patches.gather(receivers, _RAYS_A_PATCH, gatherers % TILE**2, fine=False)
    parents = _gatherer_of_each(patches, gatherers)
    to_gatherers_again = to_gatherers @ parents[: to_gatherers.shape[1]]
    points = tracer.resolve(patches.impacts)

    albedo = np.add(*lobe_albedos(scene.material.parameters(points.points), matte))[:, None]
    pixel_albedo = lobe_albedos(surface.parameters, matte)[0][:, None]
    pool = _pooling(mask, surface, tracer.size)
    for start in range(0, len(scene.lights), _LIGHTS_AT_ONCE):
        some = slice(start, start + _LIGHTS_AT_ONCE)
        lights = scene.lights.take(some)
        lit = tracer.lit(points, lights)
        directions, strength = lights.arriving_at(points.points)
        cosines = dot(directions, points.normals[:, None])
        leaving = np.einsum("pn,nc->pnc", cosines * strength * lit, lights.intensities)
        leaving *= albedo
        once = gathered = carry(to_gatherers, leaving) * (bounces > 1)
        for _ in range(bounces - 2):
            gathered = once + carry(to_gatherers_again, gathered * albedo[gatherers])
        bounced = carry(parents, gathered)
        bounced *= albedo
        leaving += bounced
        indirect[:, some] = carry(pool, carry(to_pixels, leaving)) * pixel_albedo
        if glossy_rays:
            indirect[:, some] += carry(pool, glossy_rays.light(lights, lit, bounced))
    return indirect


def _gatherer_of_each(patches: Patches, gatherers: Array) -> sparse.csr_array:
    """Links from each patch to the coarse one around it, where that one gathers light."""
    around = patches.find(patches.impacts, fine=False)
    served = np.flatnonzero(np.isin(around, gatherers))
    links = served, np.searchsorted(gatherers, around[served])
    return sparse.csr_array(
        (np.ones(len(served), np.float32), links), (patches.count, len(gatherers))
    )


def _pooling(mask: Array, surface: Surface, size_m: float) -> sparse.csr_array:
    """A (P, P) mean over each pixel's tile, leaving out neighbours on other surfaces."""
    count = len(surface.points)
    numbers = np.full(mask.shape, -1, np.int32)
    numbers[mask] = np.arange(count)
    tiles = sliding_window_view(np.pad(numbers, TILE // 2, constant_values=-1), (TILE, TILE))
    near = tiles[mask].reshape(count, -1)
    alike = dot(surface.normals[near], surface.normals[:, None])
    gaps = (surface.points[near] - surface.points[:, None]) / (size_m * _POOL_REACH)
    weights = np.exp(_POOL_SHARPNESS * (alike - 1) - dot(gaps, gaps)) * (near >= 0)
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(count + 1) * TILE**2
    return sparse.csr_array((weights.ravel(), near.clip(0).ravel(), starts), (count, count))
