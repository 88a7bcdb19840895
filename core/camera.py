"""Cameras. The frame has x right, y up and z towards the viewer, so the camera looks along -z."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from .arrays import Array, unit


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole camera or, with no focal length, an orthographic one.

    Image coordinates run right and down from the top left corner, so the centre of the first pixel
    is (0.5, 0.5).
    """

    width: int
    height: int
    focal_px: tuple[float, float] | None = None
    pixel_size_m: float = 1.0
    """The width that one orthographic pixel covers."""
    principal_px: tuple[float, float] | None = None
    """Where the axis meets the image; by default, its centre."""
    world_from_camera: Array = field(default_factory=lambda: np.eye(4))

    @classmethod
    def from_fov(cls, width: int, height: int, fov_deg: float) -> Self:
        """A pinhole camera that sees ``fov_deg`` across."""
        focal = width / 2 / float(np.tan(np.radians(fov_deg) / 2))
        return cls(width, height, (focal, focal))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in record.items()
        }
        fields["world_from_camera"] = np.array(record["world_from_camera"])
        return cls(**fields)

    @property
    def is_perspective(self) -> bool:
        return self.focal_px is not None

    @property
    def centre_px(self) -> tuple[float, float]:
        return self.principal_px or (self.width / 2, self.height / 2)

    def points(self, depth_m: Array | float) -> Array:
        """The (H, W, 3) point that each pixel's centre sees at a planar depth, (H, W, 1)."""
        scale_x, scale_y = self._units_per_pixel()
        points = np.full((self.height, self.width, 3), -1, np.float32)
        points[..., 0] = (np.arange(self.width) + 0.5 - self.centre_px[0]) * scale_x
        points[..., 1] = (np.arange(self.height)[:, None] + 0.5 - self.centre_px[1]) * scale_y
        points[..., 0 if self.is_perspective else 2 :] *= depth_m
        return points

    def rays(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """For P pixels, whole or not: the (P, 3) points at depth 0, and their change a metre."""
        across = (np.column_stack([columns, rows]) + 0.5 - self.centre_px) * self._units_per_pixel()
        sideways = np.column_stack([across, np.zeros(len(across))])
        origins = sideways * (not self.is_perspective)
        return origins, sideways - origins - (0, 0, 1)

    def project(self, points: Array) -> Array:
        """The image coordinates of camera-frame points."""
        across = points[..., :2] / (-points[..., 2:] if self.is_perspective else 1)
        return across / self._units_per_pixel() + self.centre_px

    def view_directions(self) -> Array:
        """Unit vectors from what each pixel sees towards the camera, (H, W, 3)."""
        return unit(self.points(0.0) - self.points(1.0))

    def distance(self, depth_m: Array) -> Array:
        """The length of each pixel's ray, from its planar depth."""
        return depth_m / self.view_directions()[..., 2:]

    def vectors_to_world(self, camera_vectors: Array) -> Array:
        return camera_vectors @ self.world_from_camera[:3, :3].T.astype(camera_vectors.dtype)

    def vectors_to_camera(self, world_vectors: Array) -> Array:
        return world_vectors @ self.world_from_camera[:3, :3].astype(world_vectors.dtype)

    def _units_per_pixel(self) -> tuple[float, float]:
        if self.focal_px is None:
            return self.pixel_size_m, -self.pixel_size_m
        return 1 / self.focal_px[0], -1 / self.focal_px[1]
