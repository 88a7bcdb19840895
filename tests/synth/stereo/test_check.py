from dataclasses import replace

import numpy as np
import pytest

from unshade.synth.stereo.check import check


@pytest.fixture(scope="module")
def sound(render):
    return render({"lights.count": 16, "size": (56, 40)})


def test_a_sound_sample_passes(sound):
    assert check(sound) == []


def test_normals_that_disagree_with_depth_are_found(sound):
    flipped = sound.layers["normal"] * np.float32([1, -1, 1])
    assert "as if y is flipped" in check(sound.with_layers(normal=flipped))[0]
    assert "its depth" in check(sound.with_layers(depth=sound.layers["mask"]))[0]
    assert "unit" in check(sound.with_layers(normal=flipped / 2))[0]


@pytest.mark.parametrize(
    "spoil", [lambda d: d * [-1, 1, 1], lambda d: d[:, [1, 0, 2]], lambda d: d[::-1], lambda d: -d]
)
def test_lights_that_disagree_with_shading_are_found(sound, spoil):
    lights = replace(sound.lights, directions=spoil(sound.lights.directions))
    assert "lights disagree" in check(replace(sound, lights=lights))[0]
