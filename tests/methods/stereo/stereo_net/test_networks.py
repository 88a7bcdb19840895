import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from unshade.methods.stereo.stereo_net.network import STEREO_NET
from unshade.methods.stereo.stereo_net.pixel_lesson import degrees, generated_batch
from unshade.methods.stereo.stereo_net.pixel_net import _Pool
from unshade.methods.stereo.stereo_net.planes import (
    aligned,
    facing,
    outer,
    solve_symmetric,
    tangents,
    turn,
)
from unshade.methods.stereo.stereo_net.reading import spread_order
from unshade.methods.stereo.stereo_net.spatial_net import FIELD_CHANNELS, HALO
from unshade.methods.training.randomness import Random
from unshade.methods.training.weights import read_weights

seeds = given(st.integers(0, 2**31))
quick = settings(max_examples=20, deadline=None)


def shipped(name):
    return read_weights(STEREO_NET.shipped, STEREO_NET)[name].module


@quick
@seeds
def test_the_plane_solver_agrees_with_lapack(seed):
    random = Random(seed)
    vectors, right = random.normal(3, 6, 10).double(), random.normal(3, 10).double()
    matrix = torch.einsum("inp,jnp->pij", vectors, vectors) + 0.01 * torch.eye(3)
    found = solve_symmetric(outer(vectors).sum(1), right, 0.01)
    assert torch.allclose(found.T, torch.linalg.solve(matrix, right.T), atol=1e-5)


@quick
@seeds
def test_tangents_complete_a_right_handed_frame(seed):
    normal = facing(Random(seed).normal(3, 20))
    across, up = tangents(normal)
    assert torch.allclose(torch.linalg.cross(across, up, dim=0), normal, atol=1e-5)


@quick
@seeds
def test_alignment_undoes_a_turn_and_a_mirroring(seed):
    target, angle = Random(seed).normal(3, 2, 9), torch.tensor(seed % 7.0)
    moved = turn(target, angle.cos(), angle.sin()) * torch.tensor([-1, 1, 1]).view(3, 1, 1)
    assert torch.allclose(aligned(moved, target), target, atol=1e-4)


def test_the_spread_order_does_not_depend_on_the_order_given(rig):
    lights = rig(40)
    shuffled = lights[np.random.default_rng(0).permutation(40)]
    assert np.array_equal(lights[spread_order(lights)], shuffled[spread_order(shuffled)])
    assert sorted(spread_order(np.repeat(lights[:3], 2, 0))) == list(range(6))


def test_the_pooling_gradient_is_the_true_one():
    hidden = Random(0).normal(7, 5, 3).double().requires_grad_()
    assert torch.autograd.gradcheck(lambda h: _Pool.apply(h, 2), hidden)


def test_training_and_inference_paths_agree_and_follow_turns_and_exposure():
    net, batch = shipped("pixel"), generated_batch(Random(5), 300, 30)
    cos, sin = torch.tensor(0.6), torch.tensor(0.8)
    trained = net(*batch[:3]).normals[-1].detach()
    with torch.no_grad():
        run = net(*batch[:3]).normals[-1]
        moved = net(37 * batch.value, turn(batch.light, cos, sin), batch.clipped).normals[-1]
    assert degrees(run, trained).max() < 0.05
    assert degrees(moved, turn(run, cos, sin)).quantile(0.98) < 0.05


def test_the_spatial_stage_sees_exactly_as_far_as_its_halo():
    side, random = 2 * HALO + 7, Random(0)
    fields = random.uniform(0.1, 1, FIELD_CHANNELS, 1, side, side + 2).requires_grad_()
    found = shipped("spatial")(fields, random.normal(1, side, side + 2, 32))
    sum(layer[:, 0, side // 2, side // 2].sum() for layer in found).backward()
    assert (fields.grad.abs().sum((0, 1)).nonzero() - side // 2).abs().max() == HALO


def test_the_shipped_weights_record_how_they_were_made():
    parts = read_weights(STEREO_NET.shipped, STEREO_NET)
    assert parts.keys() == STEREO_NET.parts.keys()
    for record in (record for part in parts.values() for record in part.history):
        assert record["steps"] > 500 and record["seconds"] > 60
        assert {"recipe", "seed", "hardware", "validation"} <= record.keys()
        data = record["recipe"]["data"]
        assert data == "generated" or all("recipe" in rendered for rendered in data)
