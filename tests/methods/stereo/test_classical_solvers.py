from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unshade import UnshadeError, UnshadeWarning, run
from unshade.core.arrays import angle_deg, unit
from unshade.core.camera import Camera
from unshade.core.light_files import directions_from_angles
from unshade.core.lights import Lights
from unshade.methods.stereo.bas_relief import relief_from_equal_lights
from unshade.methods.stereo.robust import fit_weighted

pytestmark = pytest.mark.filterwarnings("error")
METHODS = ["least-squares", "l1", "semi-calibrated", "uncalibrated", "shape-from-shading"]


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 2**32), st.booleans())
def test_the_closed_form_is_weighted_least_squares(seed, per_pixel):
    rng = np.random.default_rng(seed)
    vectors, values, weights = rng.normal(size=(3, 9, 5)), *rng.uniform(0.2, 1, (2, 9, 5))
    vectors = vectors if per_pixel else vectors[..., :1].repeat(5, axis=2)
    found = fit_weighted(values, vectors if per_pixel else vectors[..., 0].T, weights)
    for pixel, root in enumerate(np.sqrt(weights.T)):
        system = (vectors[..., pixel] * root).T, values[:, pixel] * root
        np.testing.assert_allclose(found[:, pixel], np.linalg.lstsq(*system, None)[0], atol=1e-3)


def test_l1_sets_highlights_and_shadows_aside(studio):
    (normal, mask), lights = studio.sphere(), studio.lights(20)
    photos = studio.shade(normal, lights)
    halves = unit(lights.directions + np.array([0, 0, 1]))
    photos += 2 * np.moveaxis(np.maximum(normal @ halves.T, 0) ** 400, 2, 0)[..., None]
    photos[:3, :30] = 0
    sample = studio.sample(photos, mask, lights)
    result = run("l1", sample)
    assert (
        studio.error(result, normal) < 0.3 < 5 < studio.error(run("least-squares", sample), normal)
    )
    np.testing.assert_allclose(np.median(result.layers["albedo"][mask], 0), (0.7, 0.5, 0.3), 0.01)


@pytest.mark.parametrize("method", METHODS)
def test_unmasked_black_background_gives_finite_layers_and_a_residual(studio, method):
    (normal, mask), lights = studio.sphere(), studio.lights()
    result = run(method, studio.sample(studio.shade(normal, lights), None, lights))
    assert {"normal", "albedo", "height", "residual"} <= result.layers.keys()
    assert all(np.isfinite(v).all() and v.dtype == np.float32 for v in result.layers.values())
    assert method == "shape-from-shading" or studio.error(result, normal, mask) < 4


def test_semi_calibrated_finds_intensities_and_colours(studio):
    rng = np.random.default_rng(0)
    levels = rng.uniform(0.3, 2, (12, 1)) * rng.uniform(0.9, 1.1, (12, 3))
    (normal, mask), lights = studio.sphere(), studio.lights(12, levels)
    result = run(
        "semi-calibrated", studio.sample(studio.shade(normal, lights), mask, studio.lights())
    )
    assert studio.error(result, normal) < 0.1
    ratio = result.lights.intensities / levels
    np.testing.assert_allclose(ratio / ratio.mean(axis=0), 1, atol=0.01)


def test_semi_calibrated_leaves_a_flat_card_flat(studio):
    normal, lights = np.broadcast_to(np.float32([0, 0, 1]), (*studio.shape, 3)), studio.lights()
    photos = studio.shade(normal, lights)
    photos += np.random.default_rng(0).normal(0, 0.002, photos.shape).astype(np.float32)
    result = run("semi-calibrated", studio.sample(photos, None, lights))
    assert studio.error(result, normal) < 0.5


def test_rough_directions_are_refined(studio):
    (normal, mask), lights = studio.sphere(), studio.lights(24)
    rough = Lights.distant(lights.directions + np.random.default_rng(1).normal(0, 0.08, (24, 3)))
    sample = studio.sample(studio.shade(normal, lights), mask, rough)
    result = run("semi-calibrated", sample, refine_directions=True)
    before, after = (
        angle_deg(x.directions, lights.directions).mean() for x in (rough, result.lights)
    )
    assert after < before / 2
    assert studio.error(result, normal) < studio.error(run("l1", sample), normal)


def test_uncalibrated_finds_lights_of_unequal_strength(studio):
    normal, mask = studio.sphere()
    lights = studio.lights(12, np.random.default_rng(0).uniform(0.5, 1.5, 12))
    sample = studio.sample(studio.shade(normal, lights), mask)
    result = run("uncalibrated", sample)
    assert studio.error(result, normal) < 2
    assert angle_deg(result.lights.directions, lights.directions).max() < 2
    assert studio.error(run("uncalibrated", sample, concave=True), normal * (-1, -1, 1)) < 2


def test_uncalibrated_refuses_a_flat_object(studio):
    photos = studio.shade(np.broadcast_to([0.0, 0, 1], (*studio.shape, 3)), studio.lights())
    with pytest.raises(UnshadeError, match=r"too alike.*reshoot"):
        run("uncalibrated", studio.sample(photos))


def test_equally_bright_lights_fix_the_bas_relief(studio):
    relief = np.array([[1, 0, 0.3], [0, 1, -0.2], [0, 0, 0.6]])
    found = relief_from_equal_lights(studio.lights().directions @ relief)
    np.testing.assert_allclose(found, relief, atol=0.02)


@pytest.fixture
def near_ball(studio):
    normal, mask, points = studio.ball_in_perspective(
        studio.pinhole, np.array([0.01, 0, -0.5]), 0.08
    )
    photos = studio.shade(normal, studio.leds(), points=points)
    return studio.sample(photos, mask, studio.leds(), studio.pinhole), normal, -points[..., 2]


def test_near_light_finds_normals_and_depth_with_no_distance_given(studio, near_ball):
    sample, normal, depth = near_ball
    vague = replace(sample.lights, directions=np.tile(np.float32([0, 0, 1]), (8, 1)))
    result = run("near-light", replace(sample, lights=vague))
    assert studio.error(result, normal) < 0.3
    assert np.abs(result.layers["depth"][..., 0] - depth)[sample.mask].mean() < 0.001
    height_m = result.layers["height"][..., 0] * result.record["pixel_size_m"]
    assert (height_m + depth)[sample.mask].std() < 0.001
    with pytest.warns(UnshadeWarning, match="near-light|perspective"):
        assert studio.error(run("l1", sample), normal) > 8


def test_near_light_finds_intensities(studio, near_ball):
    sample, normal, _ = near_ball
    unknown = replace(sample.lights, intensities=np.ones((8, 3), np.float32))
    result = run("near-light", replace(sample, lights=unknown), refine_intensities=True)
    assert studio.error(result, normal) < 0.5


def test_near_light_takes_an_orthographic_camera(studio):
    camera, (normal, height) = Camera(96, 72, pixel_size_m=0.002), studio.hills()
    points = camera.points(0.52 - height[..., None] * 0.002)
    photos = studio.shade(normal, studio.leds(), points=points)
    result = run("near-light", studio.sample(photos, None, studio.leds(), camera))
    assert studio.error(result, normal) < 0.3


def test_near_light_says_what_it_lacks(studio, near_ball):
    with pytest.raises(UnshadeError, match="positions"):
        run("near-light", replace(near_ball[0], lights=studio.lights(8)))
    with pytest.raises(UnshadeError, match="--fov"):
        run("near-light", replace(near_ball[0], camera=None))


def test_shape_from_shading_finds_what_the_outline_does_not_show(studio):
    sphere, mask = studio.sphere(radius=34)
    rows, columns = np.indices(studio.shape)
    down, across = np.gradient(9 * np.exp(-((columns - 42) ** 2 + (rows - 40) ** 2) / 250))
    normal = unit(sphere + np.dstack([-across, down, 0 * down]) * sphere[..., 2:])
    light = Lights.distant(np.array([[0.3, 0.3, 0.9]]))
    result = run("shape-from-shading", studio.sample(studio.shade(normal, light), mask, light))
    assert studio.error(result, normal) < 0.6 * angle_deg(sphere, normal)[mask].mean()


def test_shape_from_shading_takes_one_file_and_finds_its_light(studio, tmp_path):
    (normal, mask), light = studio.sphere(), Lights.distant(np.array([[-0.4, 0.3, 0.85]]))
    folder = studio.save(tmp_path, studio.shade(normal, light), mask)
    result = run("shape-from-shading", folder / "shot_0.png", mask=folder / "mask.png")
    assert angle_deg(result.lights.directions, light.directions) < 3
    assert studio.error(result, normal) < 5
    with pytest.raises(UnshadeError, match="--light X,Y,Z"):
        run("shape-from-shading", folder / "shot_0.png")


def run_under(studio, azimuths, elevations):
    lights = Lights.distant(directions_from_angles(np.array(azimuths), np.array(elevations)))
    normal, mask = studio.sphere()
    return run("least-squares", studio.sample(studio.shade(normal, lights), mask, lights))


@pytest.mark.parametrize(
    ("azimuths", "elevations", "message"),
    [
        ([0, 90], 45, "three or more lights, not 2: reshoot"),
        (0, [30, 60, 90, 130], "lie in one plane.*reshoot with lights above and below"),
        ([0, 90, 180, 270], -45, "behind the object"),
    ],
)
def test_hopeless_lights_are_refused(studio, azimuths, elevations, message):
    with pytest.raises(UnshadeError, match=message):
        run_under(studio, azimuths, elevations)


@pytest.mark.parametrize(
    ("azimuths", "elevations", "message"),
    [
        ([0, 120, 240], 45, "three lights.*six or more"),
        ([0, 90, 180, 270], 86, "nearly one direction.*30 to 60 degrees"),
        ([90, 93, 88, 91], [30, 60, 100, 140], "nearly in one plane.*left and right"),
    ],
)
def test_poor_lights_get_a_conditioning_warning(studio, azimuths, elevations, message):
    with pytest.warns(UnshadeWarning, match=message):
        result = run_under(studio, azimuths, elevations)
    assert "ill-conditioned" in result.record["warnings"][0]
    assert result.layers["residual"].shape == (*studio.shape, 1)
