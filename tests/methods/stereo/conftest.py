"""A small analytic studio: shapes with known normals, shaded by the textbook formulas."""

import numpy as np
import pytest
from PIL import Image

from unshade import Sample
from unshade.core.arrays import angle_deg, dot, unit
from unshade.core.camera import Camera
from unshade.core.colour import linear_to_srgb, quantise
from unshade.core.images import write_image
from unshade.core.lights import Lights


class Studio:
    shape = (72, 96)
    pinhole = Camera.from_fov(96, 72, 30)

    @staticmethod
    def lights(count=12, intensities=1.0):
        """A spiral from 20 to 50 degrees off the camera's axis."""
        tilt, turn = np.radians(np.linspace(20, 50, count)), 2.4 * np.arange(count)
        across = np.sin(tilt)
        directions = np.column_stack([across * np.cos(turn), across * np.sin(turn), np.cos(tilt)])
        return Lights.distant(directions, intensities)

    def leds(self, count=8, falloff=2.0):
        """LEDs 0.3 m from a point 0.5 m before the camera, aimed a little beside it."""
        directions = self.lights(count).directions
        positions = np.float32([0, 0, -0.5]) + 0.3 * directions
        levels = np.linspace(0.04, 0.06, count, dtype=np.float32)[:, None].repeat(3, axis=1)
        axes = unit(np.float32([0.02, -0.01, -0.5]) - positions)
        return Lights(directions, levels, positions, axes, np.full(count, falloff, np.float32))

    def sphere(self, column=50.0, row=35.0, radius=30.0, shape=None):
        """Normals and mask, seen orthographically."""
        rows, columns = np.indices(shape or self.shape) + 0.5
        x, y = (columns - column) / radius, (row - rows) / radius
        mask = x**2 + y**2 < 1
        normal = np.dstack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))]) * mask[..., None]
        return normal.astype(np.float32), mask

    def hills(self, shape=None):
        """Normals and height of a tilted, rolling surface that is no sum of two profiles."""
        rows, columns = np.indices(shape or self.shape)
        a, b, c = columns / 8, rows / 7, (columns + 2 * rows) / 23
        height = 4 * np.sin(a) * np.sin(b) + 3 * np.sin(c) + 0.1 * columns
        across = np.cos(a) * np.sin(b) / 2 + 3 / 23 * np.cos(c) + 0.1
        down = 4 / 7 * np.sin(a) * np.cos(b) + 6 / 23 * np.cos(c)
        return unit(np.dstack([-across, down, np.ones_like(down)])).astype(np.float32), height

    @staticmethod
    def ball_in_perspective(camera, centre, radius):
        """Normals, mask and points."""
        rays = -camera.view_directions().astype(np.float64)
        along = rays @ centre
        inside = radius**2 - np.dot(centre, centre) + along**2
        points = rays * (along - np.sqrt(np.maximum(inside, 0)))[..., None]
        return unit(points - centre) * (inside > 0)[..., None], inside > 0, points

    @staticmethod
    def shade(normal, lights, albedo=(0.7, 0.5, 0.3), points=None):
        """(N, H, W, 3) photos of a matte surface."""
        photos = []
        for index, intensity in enumerate(lights.intensities):
            if points is None:
                shading = normal @ lights.directions[index]
            else:
                towards = lights.positions_m[index] - points
                beam = np.maximum(-unit(towards) @ lights.axes[index], 0) ** lights.falloff[index]
                shading = dot(normal, towards) / np.linalg.norm(towards, axis=2) ** 3 * beam
            photos.append(np.maximum(shading, 0)[..., None] * intensity * albedo)
        return np.float32(photos)

    @staticmethod
    def sample(photos, mask=None, lights=None, camera=None):
        masks = {} if mask is None else {"mask": mask[..., None].astype(np.float32)}
        return Sample({"images": photos, **masks}, camera, lights)

    @staticmethod
    def save(folder, photos, mask=None, name="shot_{}.png", encoding="16-bit"):
        """Photos as 16-bit linear, float, or untagged 8-bit ``linear`` or ``srgb`` files."""
        folder.mkdir(exist_ok=True)
        for index, photo in enumerate(photos):
            path = folder / name.format(index)
            if encoding in ("linear", "srgb"):
                codes = quantise(linear_to_srgb(photo) if encoding == "srgb" else photo, 8)
                Image.fromarray(codes).save(path, quality=98, subsampling=0)
            else:
                write_image(path, quantise(photo, 16) if encoding == "16-bit" else photo)
        if mask is not None:
            Image.fromarray(mask).save(folder / "mask.png")
        return folder

    @staticmethod
    def error(result, normal, mask=None):
        """The mean angle in degrees between a result's normals and the true ones."""
        return angle_deg(result.layers["normal"], normal)[
            result.mask if mask is None else mask
        ].mean()


@pytest.fixture(scope="session")
def studio():
    return Studio()
