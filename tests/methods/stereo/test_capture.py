import json
import shutil

import numpy as np
import pytest
from PIL import Image

from unshade import UnshadeError, UnshadeWarning, run, write_lights
from unshade.core.light_files import directions_from_angles
from unshade.core.lights import Lights
from unshade.core.photo_folders import scan
from unshade.methods.stereo.capture.reading import read_capture
from unshade.methods.stereo.family import CaptureSettings

pytestmark = pytest.mark.filterwarnings("error")
NAMES = [f"shot_{index}.png" for index in range(12)]


@pytest.fixture
def capture(studio, tmp_path):
    """A sphere's twelve photos, numbered without padding, with a mask and no lights."""
    normal, mask = studio.sphere()
    return studio.save(tmp_path / "sphere", studio.shade(normal, studio.lights()), mask), normal


@pytest.mark.parametrize(
    ("suffix", "encoding", "most"),
    [("JPG", "srgb", 1), ("tga", "srgb", 0.4), ("tif", "16-bit", 0.05), ("exr", "float", 0.05)],
)
def test_every_format_solves_with_no_flags(studio, tmp_path, suffix, encoding, most):
    normal, mask = studio.sphere()
    studio.save(tmp_path, studio.shade(normal, studio.lights()), mask, "{}." + suffix, encoding)
    write_lights(tmp_path / "lights.json", studio.lights())
    result = run("l1", tmp_path)
    assert (result.mask == mask).all()
    assert studio.error(result, normal) < most


@pytest.mark.parametrize(
    ("photos", "rest"),
    [
        ("cat.0.png cat.2.png cat.10.png", "cat.mask.png ._cat.0.png notes.txt Thumbs.db"),
        ("damask_1.png damask_2.png damask_3.png", "ObjectMask.png normal_gt.png"),
        ("mask_1.jpg mask_2.jpg mask_3.jpg", "preview.jpg"),
        ("dark_wood_1.png dark_wood_2.png dark_wood_3.png", "dark_wood_mask.png ambient.png"),
        ("bottom.png left.png right.png top.png", "mask.png albedo.png"),
        ("az-30_el45.png az-90_el45.png az0_el22.5.png", "mask.png"),
        ("1.tif 2.tif 3.tif", "1.jpg 2.jpg 3.jpg thumb_1.png thumb_2.png thumb_3.png thumb_4.png"),
    ],
)
def test_photos_are_told_from_other_files(tmp_path, photos, rest):
    for name in f"{photos} {rest}".split():
        (tmp_path / name).touch()
    assert sorted(path.name for path in scan(tmp_path).photos()) == sorted(photos.split())


def test_a_stray_picture_is_named_unless_the_lights_count_it(studio, capture):
    folder, normal = capture
    write_lights(folder.parent / "l.txt", studio.lights())
    Image.new("RGB", (20, 10)).save(folder / "my rig.jpg")
    with pytest.warns(UnshadeWarning, match=r"left out: my rig\.jpg"):
        assert studio.error(run("l1", folder, lights=folder.parent / "l.txt"), normal) < 0.05
    (folder / "my rig.jpg").unlink()
    (folder / "shot_11.png").rename(folder / "shot_11 again.png")
    assert studio.error(run("l1", folder, lights=folder.parent / "l.txt"), normal) < 0.05


def test_an_lp_file_pairs_by_name_and_names_what_is_missing(studio, capture):
    folder, normal = capture
    order = np.random.default_rng(0).permutation(12)
    names = [NAMES[index].upper().replace(".PNG", ".jpg") for index in order]
    write_lights(folder / "dirs.LP", studio.lights().take(order), names)
    assert studio.error(run("l1", folder), normal) < 0.05
    (folder / "shot_4.png").unlink()
    with pytest.warns(UnshadeWarning, match=r"SHOT_4\.jpg"):
        assert studio.error(run("l1", folder), normal) < 0.05


def test_another_captures_lights_pair_in_order_even_if_numbers_overlap(studio, capture):
    folder, normal = capture
    names = [f"shot_{index + 2}.png" for index in range(12)]
    write_lights(folder.parent / "rig.json", studio.lights(), names)
    assert studio.error(run("l1", folder, lights=folder.parent / "rig.json"), normal) < 0.05


def test_mismatches_and_ambiguities_are_refused(studio, capture):
    folder, _ = capture
    assert read_capture(folder, CaptureSettings()).lights is None
    with pytest.raises(UnshadeError, match="--lights FILE, --mirror-ball"):
        run("l1", folder)
    write_lights(folder / "a.lp", studio.lights(11))
    with pytest.raises(UnshadeError, match="11 lights, but there are 12 photos"):
        run("l1", folder)
    shutil.copy(folder / "a.lp", folder / "b.lp")
    with pytest.raises(UnshadeError, match=r"a\.lp, b\.lp: choose one with --lights"):
        run("l1", folder)
    with pytest.raises(UnshadeError, match="--lights and --ring"):
        run("l1", folder, lights=folder / "a.lp", ring=45)


def test_a_ring_needs_only_its_angles(studio, tmp_path):
    normal, _ = studio.hills()
    lights = Lights.distant(directions_from_angles(90 - 45 * np.arange(8), np.array(50)))
    studio.save(tmp_path, studio.shade(normal, lights))
    result = run("l1", tmp_path, ring=50, ring_start=90, ring_clockwise=True)
    assert studio.error(result, normal) < 0.05


@pytest.mark.parametrize("method", ["l1", "uncalibrated"])
@pytest.mark.parametrize("encoding", ["linear", "srgb"])
def test_an_untagged_stack_takes_the_response_that_fits(studio, tmp_path, encoding, method):
    normal, mask = studio.sphere()
    folder = studio.save(
        tmp_path / "in", studio.shade(normal, studio.lights()), mask, encoding=encoding
    )
    if method == "l1":
        write_lights(folder / "dirs.lp", studio.lights(), NAMES)
    assert studio.error(run(method, folder, tmp_path / "out"), normal) < 2
    record = json.loads((tmp_path / "out/result.json").read_text())
    assert (record["colour_space"], record["colour_space_from"]) == (encoding, "shading")
    assert len(record["lights"]["directions"]) == 12
    forced = read_capture(folder, CaptureSettings(colour_space="srgb"))
    assert (forced.record["colour_space"], forced.record["colour_space_from"]) == (
        "srgb",
        "setting",
    )


def test_an_ambient_frame_is_found_and_subtracted(studio, tmp_path):
    normal, mask = studio.sphere()
    ambient = 0.25 * np.maximum(normal[..., 1:2], 0).repeat(3, axis=2)
    studio.save(tmp_path, studio.shade(normal, studio.lights()) + ambient, mask, encoding="srgb")
    write_lights(tmp_path / "lights.csv", studio.lights())
    assert studio.error(run("l1", tmp_path), normal) > 2
    studio.save(tmp_path, [ambient], name="Ambient.png", encoding="srgb")
    assert studio.error(run("l1", tmp_path), normal) < 0.5


@pytest.mark.parametrize("encoding", ["16-bit", "srgb", "linear"])
def test_a_card_under_close_lamps_comes_out_flat(studio, tmp_path, encoding):
    leds, points = studio.leds(), studio.pinhole.points(0.5)
    flat = np.broadcast_to(np.float32([0, 0, 1]), points.shape)
    print_ = np.random.default_rng(0).uniform(0.3, 0.8, (9, 12, 3)).repeat(8, 0).repeat(8, 1)
    card = studio.save(
        tmp_path / "card", studio.shade(flat, leds, print_, points), encoding=encoding
    )
    white = studio.save(
        tmp_path / "white", studio.shade(flat, leds, 0.9, points), encoding=encoding
    )
    write_lights(far := tmp_path / "far.json", Lights.distant(leds.directions))
    write_lights(near := tmp_path / "near.json", leds)

    assert studio.error(run("least-squares", card, lights=far), flat) > 10
    assert studio.error(run("near-light", card, lights=near, fov=30), flat) < 1
    for lights in (far, near):
        result = run("least-squares", card, lights=lights, flat_field=white, matte_albedo=0.9)
        assert studio.error(result, flat) < 1
        assert np.abs(result.layers["albedo"] - print_).mean() < 0.01


def test_a_table_of_positions_is_enough_for_near_light(studio, tmp_path):
    leds = studio.leds(falloff=0)
    leds.intensities[:] = 0.05
    normal, mask, points = studio.ball_in_perspective(studio.pinhole, np.array([0, 0, -0.5]), 0.07)
    studio.save(tmp_path, studio.shade(normal, leds, points=points), mask)
    header = "Position X;Position Y;Position Z"
    np.savetxt(tmp_path / "lights.csv", leds.positions_m, delimiter=";", header=header, comments="")
    assert studio.error(run("near-light", tmp_path, fov=30), normal) < 0.3
    with pytest.raises(UnshadeError, match="only positions"):
        run("l1", tmp_path)
    with pytest.warns(UnshadeWarning, match="near the object"):
        found = run("l1", tmp_path, distance=0.5).lights
    np.testing.assert_allclose(found.directions, leds.directions, atol=1e-5)


def test_one_flat_frame_takes_vignetting_out_of_the_albedo(studio, tmp_path):
    normal, _ = studio.hills()
    vignetting = studio.pinhole.view_directions()[..., 2:] ** 12 * np.ones(3)
    studio.save(tmp_path, studio.shade(normal, studio.lights()) * vignetting)
    studio.save(tmp_path, [0.8 * vignetting], name="white.png")
    write_lights(tmp_path / "lights.txt", studio.lights())
    red = run("l1", tmp_path, flat_field=tmp_path / "white.png").layers["albedo"][..., 0]
    assert red.std() < 0.005 * red.mean()


def test_the_frame_width_gives_the_scale(studio, capture):
    folder, _ = capture
    write_lights(folder / "lights.json", studio.lights())
    result = run("l1", folder, frame_width=0.192, num_lights=8)
    assert result.record["pixel_size_m"] == pytest.approx(0.002)
    assert len(result.record["photos"]) == len(result.lights) == 8


def test_lights_in_the_wrong_order_are_diagnosed(studio, capture):
    folder, _ = capture
    write_lights(folder / "lights.txt", studio.lights().take(np.argsort(NAMES)))
    with pytest.warns(UnshadeWarning, match="photos' order"):
        run("least-squares", folder)
