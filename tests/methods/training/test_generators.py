import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from unshade.core.brdf import Disney, shade_disney
from unshade.methods.training.pixels import random_materials, random_normals, shade_points
from unshade.methods.training.randomness import Random
from unshade.methods.training.rigs import random_rigs, unit
from unshade.methods.training.scenes import Scene, Terrain, random_scene, render
from unshade.methods.training.sensor import photograph
from unshade.methods.training.supply import Supply, crop

CPU = torch.device("cpu")
SHAPE = 24, 40


def matte(terrain, albedo):
    ones = torch.ones(len(terrain.normal))
    return Disney(albedo * ones[:, None].expand(-1, 3), specular=0 * ones, roughness=0.4 * ones)


def direct(terrain, material, light):
    view = torch.tensor([0.0, 0, 1]).expand_as(terrain.normal)
    return math.pi * shade_disney(material, terrain.normal, view, light)


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 2**31), st.integers(3, 200))
def test_rigs_are_unit_vectors_in_front_of_the_object(seed, count):
    light = random_rigs(Random(seed), 20, count)
    assert torch.allclose(light.norm(dim=-1), torch.ones(20, count), atol=1e-5)
    assert (light[..., 2] >= 0).all()


def test_surroundings_both_shadow_a_point_and_light_its_shadows():
    random, count = Random(0), 2000
    material, normal = random_materials(random, count), random_normals(random, count)
    light = random_rigs(random, count, 12)
    alone, enclosed = (
        shade_points(Random(1), material, normal, light, torch.full((count,), flag)).mean(-1)
        for flag in (False, True)
    )
    assert enclosed.isfinite().all() and (enclosed >= 0).all()
    assert 0.1 < (enclosed < 0.3 * alone).float().mean() < 0.6
    assert (enclosed[alone == 0] > 0).float().mean() > 0.5


def test_a_plane_has_its_true_normal_and_direct_light_alone():
    terrain = Terrain(lambda p: 0.5 * p[:, 0] - 0.25 * p[:, 1], SHAPE, CPU)
    assert torch.allclose(terrain.normal, unit(torch.tensor([-0.5, 0.25, 1])), atol=1e-3)
    material, light = matte(terrain, 0.8), unit(torch.tensor([[0.3, 0.2, 1], [-0.5, 0.4, 1]]))
    value = render(Random(0), terrain, material, light).value.float()
    assert torch.allclose(value, direct(terrain, material, light), atol=2e-3)


def test_a_step_casts_a_shadow_as_long_as_it_is_high():
    terrain = Terrain(lambda p: 8.0 * (p[:, 0] > 0), SHAPE, CPU)
    scene = render(Random(0), terrain, matte(terrain, 0.1), unit(torch.tensor([[1.0, 0, 1]])))
    row = scene.picture(scene.value)[12, :, 0, 0]
    assert (row[14:20] < 0.1 * row[0]).all()
    assert (row[:11] > 0.9 * row[0]).all() and (row[21:] > 0.9 * row[0]).all()


def test_a_groove_bounces_what_its_form_factor_says():
    # From near the crease of a right-angled groove, the other wall fills half of the sky.
    terrain = Terrain(lambda p: p[:, 0].abs(), (60, 80), CPU)
    material, light = matte(terrain, 0.3), torch.tensor([[0.0, 0, 1]])
    near = (terrain.points[:, 0].abs() - 2.5).abs() + terrain.points[:, 1].abs() < 1.1
    total = torch.stack([render(Random(i), terrain, material, light).value[near] for i in range(4)])
    gain = total.float().mean() / direct(terrain, material, light)[near].mean()
    assert gain - 1 == pytest.approx(0.15 / (1 - 0.15), rel=0.3)


def test_the_sensor_keeps_the_scale_and_flags_what_it_clips():
    value = torch.full((300, 1, 40, 3), 0.4)
    value[:, :, 0] = 1e3
    seen, clipped = photograph(Random(0), value, random_rigs(Random(1), 300, 40))
    assert seen[:, :, 1:][~clipped[:, :, 1:]].median() == pytest.approx(0.4, rel=0.2)
    assert clipped[:, :, 0].float().mean() > 0.9 > 0.1 > clipped[:, :, 1:].float().mean()


def test_a_scene_survives_being_a_sample_and_being_cropped():
    scene = random_scene(Random(2), SHAPE, lights=5)
    again = Scene.from_sample(scene.to_sample())
    assert torch.equal(again.value, scene.value)
    assert torch.equal(again.material.roughness, scene.material.roughness)
    part = crop(Random(0), scene, (8, 12))
    windows = scene.picture(scene.normal).unfold(0, 8, 1).unfold(1, 12, 1)
    assert (windows == part.picture(part.normal).permute(2, 0, 1)).flatten(2).all(2).any()


def test_validation_scenes_ignore_the_seed_and_training_scenes_follow_it():
    first, second = Supply(1, CPU), Supply(2, CPU)
    assert torch.equal(first.scene(-1, 4).value, second.scene(-1, 4).value)
    assert not torch.equal(first.scene(0, 4).light, second.scene(0, 4).light)
    assert not torch.equal(first.scene(-1, 4).light, first.scene(-2, 4).light)
