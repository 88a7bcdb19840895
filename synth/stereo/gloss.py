"""The object's reflections of itself, at fast quality."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ...core.arrays import Array, chunks, dot, unit
from ...core.lights import Lights
from ..patches import Patches, carry, frames, spiral
from ..rays import Hits, Tracer
from .direct import direct_light
from .materials import ALBEDO, COLUMNS
from .scene import Scene, Surface

_RAYS = 16
_ROUGHNESS = COLUMNS["roughness"]


class GlossyRays:
    """A few rays from each pixel's specular lobe, and the surface that they see."""

    def __init__(
        self,
        scene: Scene,
        tracer: Tracer,
        patches: Patches,
        surface: Surface,
        hits: Hits,
        slots: Array,
    ) -> None:
        self._material = replace(scene.material, table=None)
        self._pixel_count = len(hits)
        self._parts: list[tuple[slice, Surface, Array, Array, sparse.csr_array]] = []
        for part in chunks(len(hits), 4 * _RAYS):
            here, own = hits.take(part), surface.parameters[part]
            directions, masking, grazing = _reflect(here, surface.views[part], own, slots[part])
            impacts = tracer.cast_from(here, directions)
            if not len(impacts):
                continue
            rays, far = impacts.rays, tracer.resolve(impacts)
            pixels = rays // _RAYS

            # Each ray stands for a cone, so a sharp highlight seen through it would be a firefly.
            seen = scene.material.parameters(far.points)
            blur = own[pixels, _ROUGHNESS] ** 4 / _RAYS + 0.002
            seen[:, _ROUGHNESS] = (seen[:, _ROUGHNESS] ** 4 + blur) ** 0.25
            seen[:, COLUMNS["clearcoat"]] = 0
            views = -directions.reshape(-1, 3)[rays]

            head_on = _head_on_reflectance(own)[pixels]
            fresnel = head_on + (1 - head_on) * grazing.ravel()[rays, None]
            shares = masking.ravel()[rays] / _RAYS, (pixels, np.arange(len(rays)))
            self._parts.append(
                (
                    part,
                    Surface(far.points, far.normals, views, seen),
                    patches.find(impacts),
                    fresnel[:, None],
                    sparse.csr_array(shares, (len(here), len(rays))),
                )
            )

    def light(self, lights: Lights, patches_lit: Array, patches_bounced: Array) -> Array:
        """(P, N, 3) pixel values. Shadows and later bounces are those of the patches."""
        reflected = np.zeros((self._pixel_count, len(lights), 3), np.float32)
        for part, far, patches, fresnel, links in self._parts:
            leaving = direct_light(self._material, far, lights, patches_lit[patches])
            reflected[part] = carry(links, (leaving + patches_bounced[patches]) * fresnel)
        return reflected


def lobe_albedos(parameters: Array, matte: bool) -> tuple[Array, Array]:
    """Roughly how much light the diffuse and the specular lobe return, each (P, 3)."""
    base = parameters[:, ALBEDO]
    if matte:
        return base, np.zeros_like(base)
    metallic, specular = (parameters[:, [COLUMNS[name]]] for name in ("metallic", "specular"))
    # GGX loses what its facets send into each other: about half, at full roughness.
    kept = 1 - 0.55 * parameters[:, [_ROUGHNESS]] ** 2
    return base * (1 - metallic) * (1 - 0.08 * specular), _head_on_reflectance(parameters) * kept


def _head_on_reflectance(parameters: Array) -> Array:
    metallic, specular = (parameters[:, [COLUMNS[name]]] for name in ("metallic", "specular"))
    return parameters[:, ALBEDO] * metallic + 0.08 * specular * (1 - metallic)


def _reflect(hits: Hits, views: Array, parameters: Array, slots: Array) -> tuple[Array, ...]:
    """(P, K) reflections in GGX's visible normals, with their masking and Schlick's factor.

    The sampling is that of Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps".
    """
    frame = frames(hits.normals)
    view = (frame @ views[..., None]).swapaxes(1, 2)
    view[..., 2] = np.maximum(view[..., 2], 1e-3)
    alpha = np.maximum(parameters[:, [_ROUGHNESS]] ** 2, 1e-3)
    stretch = np.stack([alpha, alpha, np.ones_like(alpha)], axis=-1)
    stretched = unit(view * stretch)

    shares, turns = (values[slots] for values in spiral(_RAYS))
    z = 1 - shares * (1 + stretched[..., 2])
    across, angle = np.sqrt(np.maximum(1 - z**2, 0)), 2 * np.pi * turns
    on_cap = np.stack([across * np.cos(angle), across * np.sin(angle), z], axis=-1)
    half = unit((on_cap + stretched) * stretch)
    incidence = dot(half, view)
    reflected = 2 * incidence[..., None] * half - view

    cosine = reflected[..., 2].clip(0, 1)
    masking = 2 * cosine / (cosine + np.sqrt(alpha**2 + (1 - alpha**2) * cosine**2))
    return reflected @ frame, masking, (1 - incidence.clip(0, 1)) ** 5
