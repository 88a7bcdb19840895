"""Interreflection for all the lights at once.

Which surface sees which does not depend on the light, so bounce rays are traced once. The surface
is cut into small patches, each lit directly by every light; the rays then form sparse matrices that
carry light from patch to patch, and from the patches to the pixels.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ...core.arrays import Array, chunks, dot, unit
from ...core.lights import even_cap
from ..rays import Hits, Tracer
from .direct import direct_light
from .materials import ALBEDO, COLUMNS
from .scene import Scene, Surface

_PATCHES_ACROSS = 48
_PIXEL_RAYS = 500_000
_RAYS_A_PIXEL = (16, 96)
_RAYS_A_PATCH = 24
_GLOSSY_RAYS = 6
_TILE = 3
"""Pixels in a tile this wide share out one even set of directions, and then pool what they found."""


def bounced_light(
    scene: Scene, tracer: Tracer, surface: Surface, hits: Hits, bounces: int
) -> Array:
    """The (P, N, 3) light that reaches the camera by way of other parts of the object."""
    lights, material = scene.lights, scene.material
    indirect = np.zeros((len(hits), len(lights), 3), np.float32)
    if not bounces or not len(hits):
        return indirect
    rows, columns = np.nonzero(surface.mask)
    slots = rows % _TILE * _TILE + columns % _TILE
    patches = _Patches(tracer)
    pixel_links = patches.gather(
        hits, int(np.clip(_PIXEL_RAYS // len(hits), *_RAYS_A_PIXEL)), slots
    )
    glossy = material.model != "lambert"
    if glossy:
        mirror = _mirror_directions(surface, slots)
        mirror_rays, mirrored = tracer.cast_from(hits, mirror)
        mirrored_patches = patches.find(mirrored)
    if not patches.found:
        return indirect
    first = Hits.join(patches.found)
    patch_links = patches.gather(first, _RAYS_A_PATCH, np.arange(len(first)) % _TILE**2)

    points = Hits.join(patches.found)
    lit = tracer.lit(points, lights)
    directions, strength = lights.arriving_at(points.points)
    cosines = (directions @ points.normals[..., None])[..., 0]
    arriving = (cosines * strength * lit)[..., None] * lights.intensities
    parameters = material.parameters(points.points)
    albedo = sum(_lobe_colours(parameters, glossy))[:, None]
    for links in (pixel_links, patch_links):
        links.resize(links.shape[0] if links is pixel_links else len(points), len(points))
    bounced = np.zeros_like(arriving)
    for _ in range(bounces - 1):
        bounced = albedo * _carry(patch_links, albedo * arriving + bounced)

    pool = _pooling(surface, tracer.size)
    diffuse, specular = _lobe_colours(surface.parameters, glossy)
    indirect = _carry(pool, _carry(pixel_links, albedo * arriving + bounced))
    indirect *= diffuse[:, None]
    if glossy and len(mirrored):
        pixels = mirror_rays // _GLOSSY_RAYS
        towards = mirror.reshape(-1, 3)[mirror_rays]
        seen = parameters[mirrored_patches]
        # Each ray stands for a wide cone, so a sharp highlight seen through it would be a firefly.
        roughness = COLUMNS["roughness"]
        blur = 0.5 * surface.parameters[pixels, roughness] ** 4
        seen[:, roughness] = (seen[:, roughness] ** 4 + blur + 0.01) ** 0.25
        seen[:, COLUMNS["clearcoat"]] = 0
        grazing = (1 - dot(unit(towards + surface.views[pixels]), towards).clip(0, 1)) ** 5
        fresnel = specular[pixels] + (1 - specular[pixels]) * grazing[:, None]
        above = dot(towards, surface.normals[pixels]) > 0
        reflected = np.zeros_like(indirect)
        for part in chunks(len(mirrored), len(lights)):
            patch = mirrored_patches[part]
            far = Surface(
                surface.mask,
                mirrored.points[part],
                mirrored.normals[part],
                -towards[part],
                seen[part],
            )
            leaving = (
                direct_light(replace(material, table=None), far, lights, lit[patch])
                + bounced[patch]
            )
            leaving *= (fresnel[part] * above[part, None] / _GLOSSY_RAYS)[:, None]
            owners, starts = np.unique(pixels[part], return_index=True)
            reflected[owners] += np.add.reduceat(leaving, starts)
        indirect += _carry(pool, reflected)
    return indirect


class _Patches:
    """Cells of a grid, split by the way the surface faces. The first hit in one stands for it."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._numbers = np.full(_PATCHES_ACROSS**3 * 8, -1, np.int32)
        self._count = 0
        self.found: list[Hits] = []

    def find(self, hits: Hits) -> Array:
        """The number of the patch that holds each hit."""
        shares = (hits.points - self._tracer.centre) / self._tracer.size + 0.5
        cells = (shares * _PATCHES_ACROSS).astype(np.int32).clip(0, _PATCHES_ACROSS - 1)
        keys = cells @ (8 * _PATCHES_ACROSS ** np.arange(3)) + (hits.normals > 0) @ [1, 2, 4]
        unseen = np.flatnonzero(self._numbers[keys] < 0)
        new_keys, firsts = np.unique(keys[unseen], return_index=True)
        if len(new_keys):
            self._numbers[new_keys] = self._count + np.arange(len(new_keys))
            self._count += len(new_keys)
            self.found.append(hits.take(unseen[firsts]))
        return self._numbers[keys]

    def gather(self, receivers: Hits, rays: int, slots: Array) -> sparse.csr_array:
        """The share of each receiver's cosine-weighted view that each patch fills."""
        spiral = even_cap(rays * _TILE**2, 90)
        # Squeezing an even hemisphere towards its pole makes it cosine-weighted.
        local = unit(spiral + [0, 0, 1])
        full = even_cap(rays * _TILE**2, 180)
        local = unit(full + [0, 0, 1]).astype(np.float32).reshape(rays, _TILE**2, 3).swapaxes(0, 1)
        owners, found = [], []
        for part in chunks(len(receivers), rays):
            here = receivers.take(part)
            indices, hits = self._tracer.cast_from(here, local[slots[part]] @ _frames(here.normals))
            owners.append(part.start + indices // rays)
            found.append(self.find(hits))
        links = np.concatenate(owners), np.concatenate(found)
        weights = np.full(len(links[0]), 1 / rays, np.float32)
        return sparse.csr_array((weights, links), (len(receivers), max(1, self._count)))


def _frames(normals: Array) -> Array:
    return surface_frame(torch.from_numpy(normals)).numpy()


def _mirror_directions(surface: Surface, slots: Array) -> Array:
    """(P, K, 3) reflections of the view in GGX's visible normals (Dupuy and Benyoub 2023)."""
    frames = _frames(surface.normals)
    view = (frames @ surface.views[..., None]).swapaxes(1, 2)
    view[..., 2] = np.maximum(view[..., 2], 1e-3)
    stretch = np.ones_like(view)
    stretch[..., :2] = np.maximum(surface.parameters[:, COLUMNS["roughness"]] ** 2, 1e-3)[
        :, None, None
    ]
    stretched = unit(view * stretch)
    steps = (np.arange(_GLOSSY_RAYS) * _TILE**2 + slots[:, None] + 0.5).astype(np.float32)
    z = 1 - steps / (_GLOSSY_RAYS * _TILE**2) * (1 + stretched[..., 2])
    across, angle = np.sqrt(np.maximum(1 - z**2, 0)), steps * np.float32(np.pi * (np.sqrt(5) - 1))
    half = unit(
        (np.stack([across * np.cos(angle), across * np.sin(angle), z], -1) + stretched) * stretch
    )
    return (2 * dot(half, view)[..., None] * half - view) @ frames


def _lobe_colours(parameters: Array, glossy: bool) -> tuple[Array, Array]:
    """The (P, 3) diffuse albedo, and the specular reflectance head-on."""
    base = parameters[:, ALBEDO]
    if not glossy:
        return base, np.zeros_like(base)
    metallic, specular = (parameters[:, [COLUMNS[name]]] for name in ("metallic", "specular"))
    coat = 0.08 * specular * (1 - metallic)
    return base * (1 - metallic) * (1 - coat), base * metallic + coat


def _pooling(surface: Surface, size_m: float) -> sparse.csr_array:
    """A (P, P) mean over each pixel's tile, leaving out neighbours on other surfaces."""
    count = len(surface.points)
    numbers = np.full(surface.mask.shape, -1)
    numbers[surface.mask] = np.arange(count)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(numbers, _TILE // 2, constant_values=-1), (_TILE, _TILE)
    )
    near = windows[surface.mask].reshape(count, -1)
    alike = dot(surface.normals[near], surface.normals[:, None])
    gap = np.linalg.norm(surface.points[near] - surface.points[:, None], axis=-1) / size_m
    weights = np.exp(SHARP * (alike - 1) - (gap / GAP) ** 2) * (near >= 0)
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(count + 1) * _TILE**2
    return sparse.csr_array((weights.ravel(), near.clip(0).ravel(), starts), (count, count))


def _carry(links: sparse.csr_array, light: Array) -> Array:
    return (links @ light.reshape(len(light), -1)).reshape(-1, *light.shape[1:])


SHARP, GAP = 15, 0.03
import torch
from ...core.brdf import surface_frame
