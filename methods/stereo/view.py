"""The camera and the scale of a picture, from what its user knows of them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.camera import Camera
from ...core.errors import UnshadeError
from ...core.sample import Sample
from ...core.tables import read_table
from .family import ViewSettings


def with_view(sample: Sample, settings: ViewSettings) -> Sample:
    """The sample with the camera that the settings describe, and ``distance_m`` in its record."""
    height, width = sample.shape
    camera, distance, across = sample.camera, settings.distance, settings.frame_width
    if settings.intrinsics and settings.fov:
        raise UnshadeError("give --intrinsics or --fov, not both")
    if settings.intrinsics:
        camera = read_intrinsics(settings.intrinsics, width, height)
    elif settings.fov:
        camera = Camera.from_fov(width, height, settings.fov)
    elif across and distance:
        camera = Camera(width, height, (width * distance / across,) * 2)
    elif across and not (camera and camera.is_perspective):
        camera = Camera(width, height, pixel_size_m=across / width)
    if across and not distance and camera and camera.focal_px:
        distance = across * camera.focal_px[0] / width
    record = {**sample.record, "distance_m": distance} if distance else sample.record
    if distance and (lights := sample.lights) is not None and lights.positions_m is not None:
        directions = lights.arriving_at(np.array([[0, 0, -distance]], np.float32))[0][0]
        sample = replace(sample, lights=replace(lights, directions=directions))
    return replace(sample, camera=camera, record=record)


def read_intrinsics(path: Path, width: int, height: int) -> Camera:
    """A camera from OpenCV's matrix, in which the first pixel's centre is (0, 0)."""
    if not path.is_file():
        raise UnshadeError(f"there is no camera matrix {path}")
    table = read_table(path)
    matrix = table.numbers(table.numeric_columns()[-3:])
    if matrix.shape == (3, 3) and not matrix[:2, 2].any():
        matrix = matrix.T  # As MATLAB writes it.
    if (
        matrix.shape != (3, 3)
        or not np.allclose(matrix[2], (0, 0, 1))
        or matrix.diagonal().min() <= 0
    ):
        raise UnshadeError(f"{path} is not a camera matrix: fx 0 cx, 0 fy cy, 0 0 1")
    (focal_x, _, centre_x), (_, focal_y, centre_y), _ = matrix.tolist()
    return Camera(width, height, (focal_x, focal_y), principal_px=(centre_x + 0.5, centre_y + 0.5))
