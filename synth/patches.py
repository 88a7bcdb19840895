"""Which part of a surface sees which, as sparse matrices over small patches."""

import numpy as np
import torch
from scipy import sparse

from ..core.arrays import Array, chunks, unit
from ..core.brdf import surface_frame
from ..core.lights import cap_directions
from .rays import Hits, Impacts, Tracer

TILE = 3
"""Receivers come in this number squared of slots, which share out one even set of directions."""

_COARSE_CELLS, _FINE_CELLS = 64, 192
_NEAR = 0.15
"""Rays shorter than this share of the object's size see fine patches."""


class Patches:
    """Cells of a coarse and a fine grid, split by the way the surface faces.

    A patch is made, and numbered, when a ray first ends in it; that point then stands for it.
    """

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        # Sorted keys, closed by one above any other, and the patch number of each.
        self._keys, self._numbers = np.array([2**31 - 1], np.int32), np.zeros(1, np.int32)
        self._firsts: list[Impacts] = []
        self.count = 0

    @property
    def impacts(self) -> Impacts:
        return Impacts.join(self._firsts)

    def find(self, impacts: Impacts, fine: bool = True) -> Array:
        """The number of the patch that holds each impact."""
        near = fine & (impacts.lengths < _NEAR * self._tracer.size)
        across = np.where(near, _FINE_CELLS, _COARSE_CELLS).astype(np.int32)
        keys = np.zeros(len(impacts), np.int32)
        for share in impacts.shares.T:
            keys = keys * across + (share.clip(0, 0.9999) * across).astype(np.int32)
        keys += near * np.int32(_COARSE_CELLS**3)
        for side in impacts.facing.T:
            keys = 2 * keys + (side > 0)

        distinct, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        places = np.searchsorted(self._keys, distinct)
        numbers, new = self._numbers[places], np.flatnonzero(self._keys[places] != distinct)
        numbers[new] = self.count + np.arange(len(new))
        self._keys = np.insert(self._keys, places[new], distinct[new])
        self._numbers = np.insert(self._numbers, places[new], numbers[new])
        self._firsts.append(impacts.take(firsts[new]))
        self.count += len(new)
        return numbers[inverse]

    def gather(
        self, receivers: Hits, rays: int, slots: Array, fine: bool = True
    ) -> sparse.csr_array:
        """The share of each receiver's cosine-weighted view that each patch so far fills."""
        # An even sphere of directions, moved up by one, gives a cosine-weighted hemisphere.
        by_slot = unit(cap_directions(*spiral(rays), 180) + np.array([0, 0, 1])).astype(np.float32)
        counts, found = [np.zeros(1, int)], [np.zeros(0, np.int32)]
        for part in chunks(len(receivers), rays):
            here = receivers.take(part)
            impacts = self._tracer.cast_from(here, by_slot[slots[part]] @ frames(here.normals))
            counts.append(np.bincount(impacts.rays // rays, minlength=len(here)))
            found.append(self.find(impacts, fine))
        columns, starts = np.concatenate(found), np.concatenate(counts).cumsum()
        weights = np.full(len(columns), 1 / rays, np.float32)
        links = sparse.csr_array((weights, columns, starts), (len(receivers), self.count))
        links.sum_duplicates()
        return links


def spiral(rays: int) -> tuple[Array, Array]:
    """Two (slots, rays) numbers in 0..1. Each slot's are even alone, and fill the others' gaps."""
    slots, steps = np.mgrid[: TILE**2, :rays]
    shares = (steps + (slots + 0.5) / TILE**2) / rays
    turns = (steps * (5**0.5 - 1) / 2 + slots * 4 / TILE**2) % 1
    return shares.astype(np.float32), turns.astype(np.float32)


def frames(normals: Array) -> Array:
    return surface_frame(torch.from_numpy(normals)).numpy()


def carry(links: sparse.csr_array, light: Array) -> Array:
    """Sum (M, N, 3) light over a matrix's links. Patches made after the matrix take no part."""
    sources = light[: links.shape[1]].reshape(links.shape[1], light[0].size)
    return (links @ sources).reshape(-1, *light.shape[1:])
