"""Each layout is read back the way its published loader reads it."""

import numpy as np
import pytest
from PIL import Image

from unshade import UnshadeError, UnshadeWarning, check, evaluate, export, open_dataset, synthesize
from unshade.core.arrays import angle_deg
from unshade.core.images import read_photo
from unshade.workflows.checking import Check

pytest.importorskip("torch")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    lights = {"count": 6, "intensity": (0.5, 3), "tint": 0.2, "cap_deg": 50}
    small = {"size": (36, 24), "lights": lights, "shape": {"detail": 40}, "workers": 1}
    synthesize("stereo", root, "cyclesps", count=3, **small)
    return root


def unit_lit(sample, index):
    return sample.layers["images"][index] / sample.lights.intensities[index]


def test_diligent_scores_as_the_set_does(source, tmp_path):
    assert export(source, "diligent", tmp_path) == 3
    ours, theirs = (
        evaluate("least-squares", s)["methods"]["least-squares"] for s in (source, tmp_path)
    )
    assert theirs["mean"]["angular_error_deg"] == pytest.approx(
        ours["mean"]["angular_error_deg"], abs=0.05
    )
    sample, read = open_dataset(source)[0], open_dataset(tmp_path)[0]
    assert np.median(np.abs(unit_lit(read, 2) - unit_lit(sample, 2))[sample.mask]) < 1e-4
    text = (tmp_path / "000000PNG" / "normal.txt").read_text()
    assert np.allclose(
        np.array(text.split("\n"), float), sample.layers["normal"].ravel(), atol=1e-6
    )
    assert check(tmp_path) == Check(3, [], None)
    lights = tmp_path / "000000PNG" / "light_directions.txt"
    np.savetxt(lights, np.loadtxt(lights) * [1, -1, 1])
    assert "y is flipped" in check(tmp_path).problems[0]
    with pytest.raises(UnshadeError, match="not empty"):
        export(source, "diligent", tmp_path)


def test_ps_fcn(source, tmp_path):
    export(source, "ps-fcn", tmp_path)
    sample = open_dataset(source)[1]
    shape, material = (tmp_path / "train_mtrl.txt").read_text().splitlines()[1].split("/")
    folder = tmp_path / "Images" / shape
    normal = np.asarray(Image.open(folder / f"{shape}_normal.png")) / 255 * 2 - 1
    assert np.array_equal(np.square(normal).sum(axis=2) > 0.01, sample.mask)
    assert angle_deg(normal, sample.layers["normal"])[sample.mask].max() < 0.5
    rows = (folder / material / f"{shape}_{material}.txt").read_text().splitlines()
    name, *direction = rows[4].split(" ")
    assert np.allclose(np.array(direction, float), sample.lights.directions[4], atol=1e-6)
    image = np.asarray(Image.open(folder / material / name)) / 255
    assert np.allclose(image, unit_lit(sample, 4).clip(0, 1), atol=0.002)
    assert (tmp_path / "val_mtrl.txt").read_text() == ""


def test_cyclesps(source, tmp_path):
    with pytest.warns(UnshadeWarning, match="training script needs"):
        export(source, "cyclesps", tmp_path)
    folders = sorted(p.relative_to(tmp_path).as_posix() for p in tmp_path.glob("*/*/images_*"))
    assert folders == [
        "PRPS/object000000/images_metallic",
        "PRPS/object000000/images_specular",
        "PRPS_Diffuse/object000000/images_diffuse",
    ]
    sample, folder = open_dataset(source)[0], tmp_path / "PRPS_Diffuse" / "object000000"
    image = read_photo(folder / "images_diffuse" / "00005.tif").codes
    assert (image.shape, image.dtype) == ((36, 36, 3), np.uint16)
    assert np.corrcoef(image[:24].ravel(), unit_lit(sample, 5).ravel())[0, 1] > 0.999
    normal = read_photo(folder / "gt_normal.tif").linear()[:24] * 2 - 1
    assert angle_deg(normal, sample.layers["normal"])[sample.mask].max() < 0.01
    inside, rim = (np.asarray(Image.open(folder / f"{n}boundary.png")) > 0 for n in ("in", "on"))
    assert np.array_equal((inside ^ rim)[:24], sample.mask)
    assert len((folder / "light.txt").read_text().split("\n")) == 7
