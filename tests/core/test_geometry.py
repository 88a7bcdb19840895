import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade.core.arrays import angle_deg
from unshade.core.camera import Camera
from unshade.core.lights import Lights, even_cap

sizes = st.integers(1, 12)


@given(sizes, sizes, st.one_of(st.none(), st.floats(5, 120)), st.floats(0.1, 50))
def test_each_pixels_point_projects_to_its_centre(width, height, fov, depth):
    camera = Camera.from_fov(width, height, fov) if fov else Camera(width, height, None, 0.01)
    points = camera.points(depth)
    centres = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + 0.5
    assert np.allclose(camera.project(points), centres, atol=1e-3)
    assert np.allclose(points[..., 2], -depth)


def test_the_top_left_pixel_looks_up_and_to_the_left():
    assert np.allclose(Camera.from_fov(4, 2, 90).points(2.0)[0, 0], (-1.5, 0.5, -2))


@given(st.floats(1e-3, 179))
def test_angles_are_precise_even_when_tiny(degrees):
    turned = np.array([np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees))], np.float32)
    assert angle_deg(turned * 3, np.float32([0, 0, 1])) == pytest.approx(degrees, rel=1e-4)


def test_no_answer_is_a_right_angle_off():
    assert angle_deg(np.zeros(3), np.array([0, 0, 1.0])) == 90


def test_an_even_cap_has_the_centroid_of_the_cap():
    assert np.allclose(even_cap(2000, 60).mean(axis=0), (0, 0, 0.75), atol=1e-3)


def test_an_led_dims_with_distance_squared_and_off_its_axis():
    up = np.float32([[0, 0, 1]])
    led = Lights(up, np.ones((1, 3)), 2 * up, -up, np.float32([2]))
    directions, factor = led.arriving_at(np.float32([[0, 0, 0], [2, 0, 0]]))
    assert np.allclose(factor[:, 0], [1 / 4, 0.5 / 8])
    assert np.allclose(directions[1, 0], np.array([-1, 0, 1]) / np.sqrt(2))
