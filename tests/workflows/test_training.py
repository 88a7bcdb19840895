import json

import pytest
from safetensors import safe_open

import unshade
from unshade import UnshadeError
from unshade.cli.main import main
from unshade.core.dataset import sample_path, write_manifest, write_sample
from unshade.methods.training import course
from unshade.methods.training.randomness import Random
from unshade.methods.training.scenes import random_scene
from unshade.methods.training.supply import TrainingData


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    for index in range(3):
        sample = random_scene(Random(index), (30, 70), lights=9).to_sample()
        write_sample(sample_path(root, index), sample)
    cycle = ["train", "validation", "test"]
    write_manifest(
        root, sample.layers, family="stereo", count=3, seed=0, split_cycle=cycle, recipe={}
    )
    return root


def history(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["training"])


def test_the_command_trains_every_part_into_weights_that_run(dataset, tmp_path, capsys):
    arguments = ["train", "stereo", "--data", str(dataset), "--steps", "2", "--out", str(tmp_path)]
    assert main(arguments) == 0
    assert "lights: 2 steps" in capsys.readouterr().out
    weights = tmp_path / "weights.safetensors"
    made = history(weights)
    assert [record["phase"] for record in made["pixel"]] == ["points", "scenes"]
    assert made["pixel"][0]["recipe"]["data"] == "generated"
    assert made["spatial"][0]["recipe"]["data"][0]["samples"] == 3
    report = unshade.evaluate("stereo-net", dataset, weights=weights, split="test")
    assert report["methods"]["stereo-net"]["mean"]["angular_error_deg"] < 45

    assert main(arguments) == 0
    assert history(weights) == made
    assert main([*arguments, "--seed", "1"]) == 1
    assert "other seed" in capsys.readouterr().err


def test_training_in_bfloat16(tmp_path, monkeypatch):
    monkeypatch.setattr(course, "prefers_bfloat16", lambda device: True)
    done = unshade.train("stereo-net", tmp_path, phases="points,spatial", steps=2)
    assert [record["precision"] for record in done.phases.values()] == ["bfloat16"] * 2
    with safe_open(done.weights, "pt") as file:
        # These start at zero, and move only if a finite gradient reached them.
        assert file.get_tensor("pixel.refinements.0.move.weight").any()
        assert done.phases["spatial"]["validation"]["degrees"] < 45


def test_the_test_split_is_left_alone(dataset):
    data = TrainingData.open([dataset], "stereo")
    assert [name for _, name in (*data.training, *data.validation)] == ["000000", "000001"]


def test_training_on_from_the_shipped_weights(tmp_path):
    done = unshade.train("stereo-net", tmp_path, weights="shipped", phases="scenes", steps=2)
    made = history(done.weights)
    assert made["pixel"][-1]["steps"] == 2 < made["pixel"][0]["steps"]
    assert made["pixel"][-1]["recipe"]["learning_rate"] == pytest.approx(0.2 * 2.5e-3)
    # The spatial part learned from the pixel part as it was, so it has to train again.
    assert set(made) == {"pixel", "lights"}
    with pytest.raises(UnshadeError, match="no trained spatial part"):
        sample = random_scene(Random(0), (12, 16), 6).to_sample()
        unshade.run("stereo-net", sample, weights=done.weights)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "l1"}, "nothing to train"),
        ({"phases": "light"}, "did you mean lights"),
        ({"phases": "spatial"}, "needs a trained pixel part"),
        ({"minutes": 0}, "minutes must be at least"),
        ({"device": "abacus"}, "no device"),
        ({"weights": "missing.safetensors"}, "no weights file"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(UnshadeError, match=message):
        unshade.train(**{"method": "stereo-net", "out": tmp_path / "run", **changes})
    assert not (tmp_path / "run").exists()


def test_other_weights_in_the_folder_are_replaced_only_when_asked(tmp_path):
    for name in ("weights.safetensors", "notes.txt"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(UnshadeError, match="exists"):
        unshade.train("stereo-net", tmp_path, phases="points", steps=1)
    done = unshade.train("stereo-net", tmp_path, phases="points", steps=1, overwrite=True)
    assert list(history(done.weights)) == ["pixel"]
    assert (tmp_path / "notes.txt").read_text() == "mine"
