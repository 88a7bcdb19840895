import json
from dataclasses import replace

import numpy as np
import pytest

from unshade import Sample, UnshadeError, evaluate, run
from unshade.core.arrays import angle_deg
from unshade.core.colour import linear_to_srgb, quantise
from unshade.core.exr import layer_channels, read_exr, write_exr
from unshade.core.images import write_image
from unshade.core.layouts.export import write_diligent


@pytest.fixture
def photos(tmp_path, matte_dome):
    for index, image in enumerate(matte_dome.layers["images"]):
        write_exr(tmp_path / "photos" / f"shot {index + 1}.exr", layer_channels(image))
    np.savetxt(tmp_path / "lights.txt", matte_dome.lights.directions)
    return tmp_path / "photos"


def test_ten_photos_solve_without_truth_into_the_documented_files(photos, matte_dome, command):
    out, lights = photos.parent / "out", photos.parent / "lights.txt"
    assert command("run", "least-squares", photos, "--lights", lights, "--out", out)[0] == 0
    for name in ("normal", "albedo"):
        planes = read_exr(out / f"{name}.exr")
        assert {plane.dtype.name for plane in planes.values()} == {"float32"}
        assert np.allclose(
            np.dstack([planes[c] for c in "RGB"]), matte_dome.layers[name], atol=1e-5
        )
    assert read_exr(out / "residual.exr")["Y"].max() < 1e-5
    record = json.loads((out / "result.json").read_text())
    assert (record["method"], record["settings"]["lights"]) == ("least-squares", str(lights))
    assert record["layers"]["albedo"]["colour_space"] == "linear"
    assert all((out / f"{name}.png").exists() for name in record["layers"])


def test_without_lights_the_message_says_how_to_give_them(photos, command):
    code, _, error = command("run", "least-squares", photos, "--out", photos.parent / "out")
    assert (code, error.count("\n")) == (1, 1)
    assert "--lights" in error
    assert not (photos.parent / "out").exists()


def test_nothing_is_overwritten_unasked(tmp_path, matte_dome, photos):
    (tmp_path / "normal.png").write_text("mine")
    with pytest.raises(UnshadeError, match="--overwrite"):
        run("least-squares", matte_dome, tmp_path)
    assert (tmp_path / "normal.png").read_text() == "mine"
    run("least-squares", matte_dome, tmp_path, overwrite=True)
    assert (tmp_path / "normal.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(UnshadeError, match="mix with the input"):
        run("least-squares", photos, photos, overwrite=True)


def test_scaling_an_image_with_its_intensity_leaves_the_normals_alone(matte_dome):
    gains = np.ones((10, 3), np.float32)
    gains[3] = (3, 0.5, 7)
    scaled = matte_dome.with_layers(images=matte_dome.layers["images"] * gains[:, None, None])
    result = run("least-squares", replace(scaled, lights=replace(scaled.lights, intensities=gains)))
    assert angle_deg(result.layers["normal"], matte_dome.layers["normal"]).max() < 1e-3


@pytest.mark.parametrize(("bits", "tag", "tolerance"), [(8, None, 0.01), (16, "srgb", 1e-4)])
def test_srgb_png_and_linear_exr_give_the_same_result(photos, matte_dome, bits, tag, tolerance):
    for index, image in enumerate(matte_dome.layers["images"]):
        write_image(
            photos.parent / "png" / f"{index}.png", quantise(linear_to_srgb(image), bits), tag
        )
    lights = photos.parent / "lights.txt"
    exr, png = (run("least-squares", f, lights=lights) for f in (photos, photos.parent / "png"))
    for name in ("normal", "albedo"):
        assert np.allclose(png.layers[name], exr.layers[name], atol=tolerance)


def test_the_residual_marks_where_the_model_fails(matte_dome):
    images = matte_dome.layers["images"].copy()
    images[2, 5, 7] += 1
    residual = run("least-squares", Sample({"images": images}, lights=matte_dome.lights))
    assert np.argwhere(residual.layers["residual"][..., 0] > 1e-3).tolist() == [[5, 7]]


def test_a_failing_sample_is_reported_and_stays_in_the_mean(tmp_path, matte_dome, command):
    write_diligent([("a", matte_dome), ("b", matte_dome)], tmp_path / "set")
    (tmp_path / "set" / "bPNG" / "004.png").unlink()
    code, _, error = command(
        "eval", "least-squares", tmp_path / "set", "--json", tmp_path / "s.json"
    )
    scores = json.loads((tmp_path / "s.json").read_text())["methods"]["least-squares"]
    assert code == 0
    assert "004.png" in error
    assert [row["name"] for row in scores["failed"]] == ["bPNG"]
    assert scores["mean"]["angular_error_deg"] == pytest.approx(45, abs=0.01)


def test_least_squares_gives_the_published_errors_on_diligent(real_data):
    rows = evaluate("least-squares", real_data / "diligent")["methods"]["least-squares"]["samples"]
    errors = [row["angular_error_deg"] for row in rows]
    assert errors == pytest.approx([4.17, 8.41, 30.63, 19.94], abs=0.006)
