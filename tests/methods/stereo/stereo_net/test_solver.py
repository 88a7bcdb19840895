import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import unshade
from unshade import Sample, UnshadeError
from unshade.core.arrays import angle_deg
from unshade.core.brdf import Disney
from unshade.core.camera import Camera
from unshade.core.colour import linear_to_srgb, quantise
from unshade.core.stack import Stack
from unshade.methods.stereo.stereo_net import inference, solver
from unshade.methods.stereo.stereo_net.settings import StereoNetSettings
from unshade.methods.training.randomness import Random
from unshade.methods.training.reliefs import waves
from unshade.methods.training.scenes import Terrain, random_scene, render


def solve(sample, **settings):
    return solver.solve(sample, StereoNetSettings(**settings))


def error(result, truth):
    return angle_deg(result.layers["normal"], truth.layers["normal"])[truth.mask].mean()


def median(result, truth, name):
    return np.median(result.layers[name][truth.mask], axis=0)


@pytest.mark.filterwarnings("ignore::unshade.UnshadeWarning")
@pytest.mark.parametrize(("count", "most"), [(3, 12), (8, 2.5), (96, 1.2), (1000, 1.2)])
def test_a_glossy_egg_from_any_number_of_lights(ball, count, most):
    truth = ball(count)
    assert error(solve(truth), truth) < most


def test_lights_from_one_side_only(ball, rig):
    lights = rig(60, 80)
    truth = ball(lights[lights[:, 0] > 0.2])
    lit = truth.layers["normal"][..., 0] > -0.3
    miss = angle_deg(solve(truth).layers["normal"], truth.layers["normal"])
    assert miss[truth.mask & lit].mean() < 3


def test_the_material_of_plastic_and_of_metal(ball):
    plastic, metal = ball(48), ball(48, metallic=1.0, roughness=0.55)
    found = solve(plastic)
    assert median(found, plastic, "albedo") == pytest.approx([0.5, 0.3, 0.15], abs=0.03)
    shows_highlights = plastic.layers["normal"][..., 2] > 0.9
    assert np.median(found.layers["roughness"][shows_highlights]) == pytest.approx(0.35, abs=0.05)
    assert median(found, plastic, "specular") == pytest.approx(0.5, abs=0.2)
    assert median(found, plastic, "metallic") < 0.1
    assert median(found, plastic, "residual") < 0.06
    found = solve(metal)
    assert median(found, metal, "metallic") > 0.75
    assert median(found, metal, "roughness") == pytest.approx(0.55, abs=0.08)
    assert not any(layer[~metal.mask].any() for layer in found.layers.values())


def test_relit_from_an_unseen_light_it_beats_least_squares_by_4_db(ball):
    truth = ball(25)
    given, held = truth.take_lights(np.arange(1, 25)), truth.take_lights(np.arange(1))

    def squares(method):
        relit = unshade.relight(unshade.run(method, given), lights=held.lights)
        return np.square(np.asarray(relit.layers["images"]) - held.layers["images"]).mean()

    assert squares("stereo-net") < squares("least-squares") / 10**0.4


def test_confidence_ranks_the_errors_on_a_scene_with_shadows():
    truth = random_scene(Random(4), lights=12).to_sample()
    found = solve(truth)
    miss = angle_deg(found.layers["normal"], truth.layers["normal"])[truth.mask]
    ranked = miss[np.argsort(found.layers["confidence"][truth.mask, 0])]
    assert ranked[: len(miss) // 4].mean() > 2 * ranked[-len(miss) // 4 :].mean()


def test_order_and_lamp_power_change_nothing(ball):
    truth = ball(60)
    other = ball(60, np.random.default_rng(0).uniform(0.3, 3, (60, 3)))
    other = other.take_lights(np.random.default_rng(1).permutation(60))
    first, second = solve(truth), solve(other)
    assert angle_deg(first.layers["normal"], second.layers["normal"])[truth.mask].mean() < 0.01


@pytest.mark.parametrize(("bits", "response"), [(8, "srgb"), (16, "linear")])
def test_stored_photos_with_clipped_highlights(ball, bits, response):
    truth = ball(24, 1.5, roughness=0.2)
    images = truth.layers["images"]
    codes = quantise(linear_to_srgb(images) if response == "srgb" else images, bits)
    assert error(solve(truth.with_layers(images=Stack(codes, response))), truth) < 1.5


def test_a_perspective_camera_is_allowed_for(ball):
    truth = ball(32, camera=Camera.from_fov(60, 44, 50), metallic=1.0, roughness=0.5)
    seen = (truth.layers["normal"] * truth.camera.view_directions()).sum(-1, keepdims=True) > 0.2
    truth = truth.with_layers(mask=seen.astype(np.float32))
    assert error(solve(truth), truth) < error(solve(replace(truth, camera=None)), truth) / 2


def test_tiles_leave_no_seams_on_a_half_masked_picture(monkeypatch):
    sample = random_scene(Random(1), (90, 130), lights=8).to_sample()
    half = np.add(*np.indices((90, 130)))[..., None] < 110
    sample = sample.with_layers(mask=sample.layers["mask"] * half)
    whole = solve(sample)
    monkeypatch.setattr(inference, "BAND_PIXELS", 1)
    monkeypatch.setattr(inference, "TILE_PIXELS", 1)
    tiled = solve(sample)
    assert angle_deg(whole.layers["normal"], tiled.layers["normal"])[sample.mask].max() < 0.02
    for name, layer in whole.layers.items():
        assert np.allclose(layer, tiled.layers[name], atol=2e-3), name


def test_brief_effort_is_nearly_as_good(ball):
    truth = ball(24)
    found = solve(truth, effort="brief")
    assert found.record["effort"] == "brief" and error(found, truth) < 2


def test_black_and_broken_pixels_give_finite_layers(ball):
    truth = ball(8)
    images = truth.layers["images"].copy()
    images[2, 22, 30], images[3, 22, 31], images[4, 22, 32] = np.nan, np.inf, -1
    found = solve(Sample({"images": images}, lights=truth.lights))
    assert all(np.isfinite(layer).all() for layer in found.layers.values())
    assert found.layers["normal"][0, 0].tolist() == [0, 0, 1]
    assert found.layers["confidence"][0, 0] == 0
    assert error(found, truth) < 4


@pytest.mark.parametrize("mirrored", [False, True])
def test_unknown_lights_of_uneven_power(ball, rig, mirrored):
    power = np.random.default_rng(0).uniform(0.5, 1.5, 20)
    truth = ball(rig(20) * ((-1 if mirrored else 1), 1, 1), power)
    found = solve(replace(truth, lights=None))
    assert angle_deg(found.lights.directions, truth.lights.directions).mean() < 6
    assert np.abs(found.lights.intensities[:, 1] / (power / power.mean()) - 1).mean() < 0.05
    assert error(found, truth) < 6


def test_unknown_lights_on_flat_paving_with_no_mask(rig):
    noise = waves(Random(3), 30, 16)
    terrain = Terrain(lambda p: 4 * noise(p).abs().add(0.02).tanh(), (72, 96), torch.device("cpu"))
    ones = torch.ones(len(terrain.normal))
    material = Disney(ones[:, None] * torch.tensor([0.5, 0.4, 0.3]), roughness=0.5 * ones)
    truth = render(Random(0), terrain, material, torch.tensor(rig(12, 70)).float()).to_sample()
    photos = Sample({"images": truth.layers["images"]})
    found, inverted = solve(photos), solve(photos, invert_relief=True)
    assert error(found, truth) < 6
    assert np.allclose(inverted.lights.directions, found.lights.directions * (-1, -1, 1))


def test_lights_that_flat_polished_metal_cannot_show_bring_a_warning(rig):
    noise = waves(Random(0), 12, 16)
    terrain = Terrain(lambda p: 0.3 * noise(p), (40, 56), torch.device("cpu"))
    ones = torch.ones(len(terrain.normal))
    material = Disney(0.8 * ones[:, None].expand(-1, 3), metallic=ones, roughness=0.12 * ones)
    photos = render(Random(0), terrain, material, torch.tensor(rig(12, 80)).float()).to_sample()
    with pytest.warns(unshade.UnshadeWarning) as caught:
        solve(replace(photos, lights=None))
    assert any("disagree about the lights" in str(warning.message) for warning in caught)


def test_captures_that_cannot_work_are_refused(ball):
    truth = ball(6)
    images = truth.layers["images"]
    for changed, message in [
        (images[:2], "3 to 5000 photos"),
        (images * 0, "too few pixels are lit"),
        (images[[0, 0, 0, 0]], "too alike"),
        (images * (np.arange(6) != 2)[:, None, None, None], "photo 3 is black"),
    ]:
        with pytest.raises(UnshadeError, match=message):
            solve(Sample({"images": changed}))
    with pytest.raises(UnshadeError, match="mask is empty"):
        solve(truth.with_layers(mask=truth.layers["mask"] * 0))


@pytest.mark.skipif("UNSHADE_DATA" not in os.environ, reason="needs the real data")
def test_ten_lights_on_diligent_beat_the_survey():
    report = unshade.evaluate("stereo", Path(os.environ["UNSHADE_DATA"], "diligent"), num_lights=10)
    assert report["methods"]["stereo-net"]["mean"]["angular_error_deg"] < 10.59
