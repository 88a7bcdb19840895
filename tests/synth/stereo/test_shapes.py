import numpy as np
import pytest
import trimesh

from unshade.core.arrays import angle_deg
from unshade.synth.mesh import Mesh
from unshade.synth.stereo import shapes
from unshade.synth.stereo.clay import Clay
from unshade.synth.stereo.sculptures import sculpture


def test_the_vases_analytic_normals_are_those_of_its_surface():
    vase = shapes.vase()
    side = np.abs(vase.vertices[:, 1]) < 0.99
    assert angle_deg(vase.normals, Mesh.smooth(vase.vertices, vase.faces).normals)[side].max() < 1


def test_carving_a_ball_leaves_a_shell_of_the_right_volume():
    clay = Clay(64)
    clay.ball((0, 0, 0), 0.9)
    clay.ball((0, 0, 0), 0.6, carve=True)
    mesh = clay.to_mesh()
    volume = trimesh.Trimesh(mesh.vertices, mesh.faces).volume
    assert volume == pytest.approx(4 / 3 * np.pi * (0.9**3 - 0.6**3), rel=0.01)


def test_sculptures_are_closed_concave_and_varied():
    subjects = set()
    for seed in range(16):
        mesh, subject = sculpture(np.random.default_rng(seed), 48)
        solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        assert solid.is_watertight
        assert 0 < solid.volume < 0.8 * solid.convex_hull.volume
        subjects.add(subject)
    assert len(subjects) >= 6
