import pytest
import torch
from safetensors.torch import save_file

from unshade import UnshadeError
from unshade.methods.training.weights import (
    Network,
    fresh_part,
    read_weights,
    trained_modules,
    write_weights,
)

SIZES = {"in_features": 3, "out_features": 5}
TOY = Network("toy", {"a": torch.nn.Linear, "b": torch.nn.Linear}, {"a": SIZES, "b": SIZES})


@pytest.fixture
def path(tmp_path):
    parts = {name: fresh_part(TOY, name, 1) for name in "ab"}
    parts["a"].history.append({"phase": "first", "seed": 1})
    write_weights(tmp_path / "w.safetensors", TOY, parts)
    return tmp_path / "w.safetensors"


def test_weights_come_back_with_their_architecture_and_history(path):
    other_defaults = Network("toy", TOY.parts, {})
    part = read_weights(path, other_defaults)["a"]
    assert (part.architecture, part.history) == (SIZES, [{"phase": "first", "seed": 1}])
    assert torch.allclose(part.module.weight, fresh_part(TOY, "a", 1).module.weight, atol=1e-3)


def test_an_untrained_part_never_runs(path):
    assert set(trained_modules(TOY, path, "a", torch.device("cpu"))) == {"a"}
    with pytest.raises(UnshadeError, match="no trained b part"):
        trained_modules(TOY, path, "ab", torch.device("cpu"))
    with pytest.raises(UnshadeError, match="no weights file"):
        trained_modules(TOY, None, "a", torch.device("cpu"))


def test_wrong_files_are_named_for_what_they_are(path, tmp_path):
    with pytest.raises(UnshadeError, match="for toy, not for other"):
        read_weights(path, Network("other", TOY.parts, {}))
    with pytest.raises(UnshadeError, match="does not fit"):
        read_weights(path, Network("toy", {"a": torch.nn.Embedding}, {}))
    torch.save({}, tmp_path / "pickled.pt")
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-9])
    for name in ("pickled.pt", "cut"):
        with pytest.raises(UnshadeError, match="not a safetensors"):
            read_weights(tmp_path / name, TOY)
    save_file({"x": torch.ones(1)}, tmp_path / "foreign")
    with pytest.raises(UnshadeError, match="unshade train wrote"):
        read_weights(tmp_path / "foreign", TOY)
