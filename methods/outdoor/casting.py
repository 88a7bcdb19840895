"""New cast shadows from a depth map.

A depth map shows only the fronts of things. How far back each one reaches is learnt from the
photos: wherever the sun got through, there is nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ...core.arrays import Array, dot, unit
from ...core.camera import Camera
from ...core.errors import UnshadeError
from ...core.sample import Sample

_MOST_PIXELS, _STEPS, _JUMP = 60_000, 56, 0.05
_LONGEST = 0.8
"""A shadow's length, as a share of its distance from the camera."""
_THICKNESSES = (0.02, 0.04, 0.07, 0.11, 0.16, 0.25, 0.4)
"""The limits that are tried, as shares of the median depth."""


@dataclass(frozen=True, eq=False)
class Casters:
    """The scene on a grid of every ``step`` pixels."""

    camera: Camera
    step: int
    depth: Array
    """(h, w), infinite on the sky."""
    normals: Array
    starts: Array
    """Each pixel's point, raised so that it cannot shade itself."""
    thickness: Array

    @classmethod
    def of(cls, result: Sample) -> Self:
        camera, step = result.camera, int(np.ceil(np.sqrt(np.prod(result.shape) / _MOST_PIXELS)))
        if camera is None:
            raise UnshadeError("a depth needs its camera: give the field of view with --fov")
        depth = result.layers["depth"] * (result.layers["sky_mask"] < 0.5)
        points, depth = camera.points(depth)[::step, ::step], depth[::step, ::step, 0]
        normals = unit(np.cross(_tangents(points, 0), _tangents(points, 1)))
        thickness = result.layers.get("thickness", result.layers["depth"])[::step, ::step, 0]
        starts = points + normals * _footprints(camera, depth)[..., None] * step
        return cls(camera, step, np.where(depth > 0, depth, np.inf), normals, starts, thickness)

    def reach(self, direction: Array) -> Array:
        """(H, W) shares of the sun, which is towards east, north, up."""
        lit, thickness = np.ones(self.depth.size, np.float32), self.thickness.ravel()
        for rays, cells, behind in self.crossings(direction):
            lit[rays[behind < thickness[cells]]] = 0
        # Steps can pass over a thin edge, which leaves specks.
        lit = self.spread(
            (3 * ndimage.uniform_filter(lit.reshape(self.depth.shape), 3) - 1).clip(0, 1)
        )
        return ndimage.uniform_filter(lit, self.step) if self.step > 1 else lit

    def crossings(self, direction: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Step by step to the sun: the rays that are hidden, by which cell, and by how far."""
        towards = self.camera.vectors_to_camera(direction).astype(np.float32)
        depth, (height, width) = self.depth.ravel(), self.depth.shape
        rays = np.flatnonzero(np.isfinite(self.depth) & (self.normals @ towards > 0))
        starts, lengths = self.starts.reshape(-1, 3)[rays].T, depth[rays]
        for share in (_LONGEST * np.linspace(0.05, 1, _STEPS) ** 2).tolist():
            points = starts + towards[:, None] * (lengths * share)
            away = -points[2]
            np.minimum(points[2], -1e-6, out=points[2])
            columns, rows = (self.camera.project(points.T).T - 0.5) / self.step + 0.5
            is_seen = (
                (away > 0) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
            )
            cells = rows[is_seen].astype(int) * width + columns[is_seen].astype(int)
            if not is_seen.all():
                rays, starts, lengths = rays[is_seen], starts[:, is_seen], lengths[is_seen]
            behind = away[is_seen] - depth[cells]
            is_hidden = behind > 0
            yield rays[is_hidden], cells[is_hidden], behind[is_hidden]

    def spread(self, values: Array) -> Array:
        """From the grid to every pixel."""
        for axis, size in enumerate((self.camera.height, self.camera.width)):
            values = values.take((np.arange(size) + self.step // 2) // self.step, axis, mode="clip")
        return values


def fit_casters(result: Sample, normals: Array) -> Sample:
    """The result with a thickness layer. ``normals`` are (3, H, W), as the shading suggests.

    A camera with no pose gets the one that turns the depth's normals into those.
    """
    casters = Casters.of(result)
    grid, is_surface = np.s_[:: casters.step, :: casters.step], np.isfinite(casters.depth)
    if not is_surface.any():
        raise UnshadeError("the depth is 0 everywhere but on the sky")
    if np.array_equal(casters.camera.world_from_camera, np.eye(4)):
        seen = np.moveaxis(normals, 0, 2)[grid][is_surface]
        pose = _pose(casters.normals[is_surface], seen)
        casters = replace(casters, camera=replace(casters.camera, world_from_camera=pose))

    directions = result.record["sun_directions"]
    lit = [shadow[grid][..., 0] < 0.5 for shadow in result.layers["shadow"]]
    crossings = [
        list(map(np.concatenate, zip(*casters.crossings(d), strict=True))) for d in directions
    ]
    carved = np.full(casters.depth.size, np.inf, np.float32)
    for is_lit, (rays, cells, behind) in zip(lit, crossings, strict=True):
        is_sure = ndimage.binary_erosion(is_lit).ravel()[rays]
        np.minimum.at(carved, cells[is_sure], behind[is_sure])
    carved = np.minimum(
        0.9 * ndimage.median_filter(carved.reshape(is_surface.shape), 3), _widths(casters)
    )

    def gain(thickness: Array) -> int:
        """Shadows explained, less those wrongly cast."""
        total = 0
        for is_lit, (rays, cells, behind) in zip(lit, crossings, strict=True):
            shaded = np.unique(rays[behind < thickness.ravel()[cells]])
            total += len(shaded) - 2 * int(is_lit.ravel()[shaded].sum())
        return total

    scale = float(np.median(casters.depth[is_surface]))
    thickness = max((np.minimum(carved, scale * share) for share in _THICKNESSES), key=gain)
    layer = casters.spread(thickness * is_surface)[..., None].astype(np.float32)
    return replace(result.with_layers(thickness=layer), camera=casters.camera)


def _widths(casters: Casters) -> Array:
    """Few things are much deeper than they are wide, and a pole must not cast a wall's shadow."""
    depth = np.nan_to_num(casters.depth, posinf=0)
    starts_run = np.abs(np.diff(depth, prepend=-1)) > _JUMP * depth
    runs = np.cumsum(starts_run).reshape(depth.shape)
    return 1.5 * np.bincount(runs.ravel())[runs] * _footprints(casters.camera, depth) * casters.step


def _footprints(camera: Camera, depth: Array) -> Array:
    """How wide a pixel is at each depth."""
    return (
        depth / camera.focal_px[0] if camera.focal_px else np.full_like(depth, camera.pixel_size_m)
    )


def _tangents(points: Array, axis: int) -> Array:
    """The step to the nearer neighbour, since the other may lie across an edge."""
    steps = np.diff(points, axis=axis)
    places = np.arange(points.shape[axis])
    before, after = (steps.take(places + shift, axis, mode="clip") for shift in (-1, 0))
    return np.where(np.abs(before[..., 2:]) < np.abs(after[..., 2:]), before, after)


def _pose(camera_normals: Array, world_normals: Array) -> Array:
    weights, pose = np.ones(len(world_normals)), np.eye(4)
    for spread in (0.3, 0.1, 0.03, 0.01, 0.003, 0.003, 0.003):
        rotation = Rotation.align_vectors(world_normals, camera_normals, weights)[0]
        weights = 1 / (1 + (1 - dot(rotation.apply(camera_normals), world_normals)) / spread) ** 2
    pose[:3, :3] = rotation.as_matrix()
    return pose
