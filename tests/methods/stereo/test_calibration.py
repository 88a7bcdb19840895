import numpy as np
import pytest
from PIL import Image

from unshade import UnshadeError, calibrate, read_lights, run, write_lights
from unshade.core.arrays import angle_deg, dot, unit
from unshade.core.camera import Camera
from unshade.core.lights import Lights

pytestmark = pytest.mark.filterwarnings("error")


def mirrored(normal, views, towards_lights):
    """Photos of a mirror that shows a small clipped lamp, and a window that never moves."""
    reflected = 2 * dot(normal, views)[..., None] * normal - views

    def spot(towards):
        return np.exp(200 * (dot(reflected, unit(towards)) - 1)) * normal.any(axis=2)

    window = 0.02 + 0.7 * spot(np.array([-0.9, -0.3, 0.2]))
    return [np.minimum(3 * spot(t) + window, 1)[..., None].repeat(3, 2) for t in towards_lights]


@pytest.fixture
def chrome(studio, tmp_path):
    normal, mask = studio.sphere(46.3, 37.6, 31)
    mask[66:, 44:50] = True  # The ball's stand.
    photos = mirrored(normal, np.array([0, 0, 1]), studio.lights().directions)
    return studio.save(tmp_path / "chrome", photos, mask, encoding="srgb")


def test_lights_from_a_balls_own_series_are_saved_and_reused(studio, chrome, tmp_path, command):
    rig = tmp_path / "rig.lp"
    assert command("calibrate", chrome, "--out", rig)[:2] == (0, f"wrote 12 lights to {rig}\n")
    assert angle_deg(read_lights(rig).directions, studio.lights().directions).max() < 0.5
    assert "--overwrite" in command("calibrate", chrome, "--out", rig)[2]
    normal, _ = studio.hills()
    folder = studio.save(tmp_path / "hills", studio.shade(normal, studio.lights()), name="{}.png")
    direct, reused = run("l1", folder, mirror_ball=chrome), run("l1", folder, lights=rig)
    assert studio.error(direct, normal) < 0.3
    np.testing.assert_array_equal(direct.layers["normal"], reused.layers["normal"])


def test_balls_in_the_frame_give_directions_and_intensities(studio, tmp_path):
    shape, levels = (90, 200), np.random.default_rng(0).uniform(0.5, 1.2, (12, 3))
    lights, normal = studio.lights(12, levels), studio.hills(shape)[0]
    (shiny, on_shiny), (matte, on_matte) = (studio.sphere(x, 40, 30, shape) for x in (25, 160))
    photos = studio.shade(normal, lights)
    photos[:, on_shiny] = np.array(mirrored(shiny, np.array([0, 0, 1]), lights.directions))[
        :, on_shiny
    ]
    photos[:, on_matte] = studio.shade(matte, lights, 0.5)[:, on_matte]
    studio.save(tmp_path, photos)
    Image.fromarray(on_shiny).save(tmp_path / "shiny.png")
    Image.fromarray(on_matte).save(tmp_path / "grey.png")
    grey_ball = {"matte_ball": tmp_path / "grey.png", "matte_albedo": 0.5}

    result = run("l1", tmp_path, mirror_ball=tmp_path / "shiny.png", **grey_ball)
    assert (result.mask == ~on_shiny & ~on_matte).all()
    assert studio.error(result, normal) < 0.4
    np.testing.assert_allclose(result.lights.intensities, levels, rtol=0.01)
    (tmp_path / "shiny.png").unlink()
    for circle in ("24.5,39.5,30", None):
        found = run("l1", tmp_path, ball_circle=circle, **grey_ball).lights
        assert angle_deg(found.directions, lights.directions).max() < 0.6


def test_leds_are_located_by_mirror_balls_and_measured_on_a_card(studio, tmp_path):
    camera, leds = Camera.from_fov(400, 300, 30), studio.leds()
    photos, mask = np.zeros((8, 300, 400, 3)), np.zeros((300, 400), bool)
    for x, y in [(-0.095, 0.06), (0.09, 0.062), (-0.09, -0.06), (0.095, -0.058)]:
        normal, ball, points = studio.ball_in_perspective(camera, np.array([x, y, -0.48]), 0.02)
        seen = mirrored(normal, camera.view_directions(), [p - points for p in leds.positions_m])
        photos[:, ball], mask = np.array(seen)[:, ball], mask | ball
    balls = studio.save(tmp_path / "balls", photos, mask)
    flat = np.broadcast_to([0.0, 0, 1], (300, 400, 3))
    card = studio.save(tmp_path / "card", studio.shade(flat, leds, 0.8, camera.points(0.5)))

    beams = {"matte_plane": card, "matte_albedo": 0.8}
    found = calibrate(balls, tmp_path / "rig.json", fov=30, ball_diameter=0.04, **beams)
    assert np.linalg.norm(found.positions_m - leds.positions_m, axis=1).max() < 0.004
    assert angle_deg(found.axes, leds.axes).max() < 2
    np.testing.assert_allclose(found.falloff, 2, atol=0.15)
    np.testing.assert_allclose(found.intensities, leds.intensities, rtol=0.03)

    normal, mask, points = studio.ball_in_perspective(studio.pinhole, np.array([0, 0, -0.52]), 0.06)
    folder = studio.save(tmp_path / "object", studio.shade(normal, leds, points=points), mask)
    assert studio.error(run("near-light", folder, lights=tmp_path / "rig.json", fov=30), normal) < 1
    distant = calibrate(balls, fov=30)
    assert distant.positions_m is None
    assert angle_deg(distant.directions, leds.directions).max() < 5


def test_faulty_targets_are_explained(studio, chrome, tmp_path):
    folder = studio.save(tmp_path / "hills", studio.shade(studio.hills()[0], studio.lights(11)))
    with pytest.raises(UnshadeError, match="12 photos, but there are 11"):
        run("l1", folder, mirror_ball=chrome)
    with pytest.raises(UnshadeError, match="two or more mirror balls"):
        calibrate(chrome, ball_diameter=0.02, fov=20)
    write_lights(tmp_path / "far.txt", Lights.distant(studio.lights(11).directions))
    with pytest.raises(UnshadeError, match="needs the LEDs' positions"):
        calibrate(folder, lights=tmp_path / "far.txt", matte_plane=folder)
    Image.new("RGB", (96, 72)).save(chrome / "shot_3.png")
    with pytest.raises(UnshadeError, match=r"no highlight in shot_3\.png"):
        calibrate(chrome)
    Image.fromarray(np.pad(np.ones((30, 80), bool), ((21, 21), (8, 8)))).save(chrome / "mask.png")
    with pytest.raises(UnshadeError, match="not round"):
        calibrate(chrome)
    (chrome / "mask.png").unlink()
    with pytest.raises(UnshadeError, match="has no mask"):
        calibrate(chrome)
