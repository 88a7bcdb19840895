import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from unshade import UnshadeError, open_dataset
from unshade.core.camera import Camera
from unshade.core.dataset import read_sample, sample_path, write_manifest, write_sample


@pytest.fixture
def stored(tmp_path, matte_dome):
    sample = matte_dome.with_layers(depth=matte_dome.layers["albedo"][..., :1])
    sample = replace(sample, camera=Camera.from_fov(34, 24, 30), record={"note": "é"})
    fields = {"family": "stereo", "count": 3, "seed": 0, "recipe": {}}
    write_manifest(tmp_path, sample.layers, split_cycle=["train", "test"], **fields)
    for index in range(3):
        write_sample(sample_path(tmp_path, index), sample)
    return sample


def test_a_sample_comes_back_exactly(tmp_path, stored):
    read = open_dataset(tmp_path)[2]
    assert read.describe() == stored.describe()
    assert read.layers.keys() == stored.layers.keys()
    assert all(np.array_equal(read.layers[name], stored.layers[name]) for name in read.layers)


def test_splits_follow_the_cycle_and_unfinished_samples_are_left_out(tmp_path, stored):
    assert open_dataset(tmp_path, "train").names == ["000000", "000002"]
    sample_path(tmp_path, 0).with_suffix(".json").unlink()
    assert open_dataset(tmp_path).names == ["000001", "000002"]


def test_the_manifest_states_units_frames_and_colour_spaces(tmp_path, stored):
    layers = json.loads((tmp_path / "dataset.json").read_text())["layers"]
    assert (layers["depth"]["unit"], layers["normal"]["frame"]) == ("m", "camera")
    assert [layers[name]["colour_space"] for name in ("albedo", "normal")] == [
        "linear",
        "non-colour",
    ]


def test_one_changed_bit_is_noticed(tmp_path, stored):
    path = sample_path(tmp_path, 1)
    content = bytearray(path.read_bytes())
    content[-50] ^= 1
    path.write_bytes(content)
    with pytest.raises(UnshadeError, match="checksum"):
        read_sample(path)


def test_a_later_format_is_refused(tmp_path, stored):
    path = tmp_path / "dataset.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(UnshadeError, match="upgrade"):
        open_dataset(tmp_path)


def test_a_set_stored_in_format_1_opens_whole():
    """The folder was written by version 0.1, and must never be rendered again."""
    (sphere,) = open_dataset(Path(__file__).parent / "format-1")
    assert set(sphere.layers) == {"images", "shadow", "mask", "normal", "depth", "albedo"}
    assert (sphere.shape, sphere.camera.width, sphere.record["split"]) == ((8, 12), 12, "train")
    cosines = np.moveaxis(sphere.layers["normal"] @ sphere.lights.directions.T, 2, 0).clip(0)
    assert cosines.max() > 0.9
    assert np.allclose(sphere.layers["images"], 0.5 * cosines[..., None], atol=1e-3)
