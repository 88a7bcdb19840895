"""Ground truth from Cycles, against the faults that users of other generators report."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from unshade.core.arrays import angle_deg, unit
from unshade.core.camera import Camera
from unshade.core.errors import UnshadeError
from unshade.core.preview import preview
from unshade.core.sample import Sample
from unshade.methods.scoring.stereo import score
from unshade.synth.mesh import Mesh
from unshade.synth.stereo.shapes import sphere

bpy = pytest.importorskip("bpy")
from unshade.core.blender.versions import node_tree  # noqa: E402
from unshade.synth import cycles  # noqa: E402

NORMAL_STEP = 4e-5
"""Cycles 5.2 keeps a vertex normal in two 16-bit numbers."""


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    yield
    bpy.ops.wm.read_factory_settings(use_empty=True)


def add_wall(depth, left=-9.0, lean=0.0):
    corners = np.array([[left, -9, 0], [9, -9, 0], [9, 9, 0], [left, 9, 0]], float)
    corners[:, 2] = lean * corners[:, 1] - depth
    return cycles.add_mesh(Mesh.smooth(corners, np.array([[0, 1, 2], [0, 2, 3]])))


def add_ball(centre, radius=1.0):
    return cycles.add_mesh(sphere().placed(np.eye(3), radius, np.array(centre)))


def test_depth_is_planar_and_distance_grows_towards_the_corners():
    add_wall(2)
    cycles.add_camera(Camera.from_fov(64, 48, 60))
    camera, layers = cycles.render_geometry()
    assert np.abs(layers["depth"] - 2).max() < 1e-4
    corner = np.tan(np.radians(30)) * np.hypot(31.5, 23.5) / 32
    assert camera.distance(layers["depth"])[0, 0] == pytest.approx(2 * np.hypot(1, corner), 1e-4)


def test_every_edge_pixel_belongs_to_one_surface():
    add_wall(1, left=0.1).rotation_euler.z = 0.3
    add_wall(3, left=-0.9).rotation_euler.z = -0.2
    add_ball((-0.3, 0, -2), 0.3)
    cycles.add_camera(Camera.from_fov(64, 48, 60))
    _, layers = cycles.render_geometry()
    depth, normal, mask = layers["depth"][..., 0], layers["normal"], layers["mask"][..., 0] > 0
    walls = np.isclose(depth, 1, atol=1e-4) | np.isclose(depth, 3, atol=1e-4)
    ball = (depth > 1.69) & (depth < 2.1)
    assert walls.any() and ball.any() and not mask.all()
    assert np.array_equal(walls | ball, mask)
    assert np.allclose(normal[walls], (0, 0, 1), atol=NORMAL_STEP)
    assert np.allclose(np.linalg.norm(normal, axis=2), mask, atol=1e-5)


def test_a_rolled_camera_gives_unit_normals_in_its_own_frame():
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("zx", [35, 60], degrees=True).as_matrix()
    pose[:3, 3] = pose[:3, :3] @ [0.2, 0, 4]
    add_ball((0, 0, 0))
    cycles.add_camera(Camera(64, 48, (70.0, 70.0), world_from_camera=pose))
    camera, layers = cycles.render_geometry()
    mask = layers["mask"][..., 0] > 0
    normals, analytic = layers["normal"][mask], camera.points(layers["depth"])[mask] + [0.2, 0, 4]
    assert angle_deg(normals, analytic).max() < 0.5
    world = camera.vectors_to_world(normals)
    assert angle_deg(world, analytic @ pose[:3, :3].T).max() < 0.5
    assert np.allclose(camera.vectors_to_camera(world), normals, atol=1e-5)


def test_moving_the_camera_after_choosing_outputs_changes_nothing():
    def layers(render_first):
        cycles.clear_scene()
        add_ball((0, 0, -4))
        camera = cycles.add_camera(Camera.from_fov(40, 30, 50))
        if render_first:
            cycles.render_geometry()
        camera.location.x, camera.rotation_euler.z = 0.5, 0.7
        return cycles.render_geometry()[1]

    before, after = layers(False), layers(True)
    assert before["mask"].any()
    assert all(np.array_equal(before[name], after[name]) for name in before)


@pytest.mark.parametrize("view_transform", ["AgX", "Filmic"])
def test_the_display_transform_stays_out_of_the_data(view_transform):
    material = bpy.data.materials.new("grey")
    tree = node_tree(material)
    shader = tree.nodes.new("ShaderNodeBsdfDiffuse")
    shader.inputs["Color"].default_value = (0.18, 0.18, 0.18, 1)
    tree.links.new(shader.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    add_wall(2, lean=0.2).data.materials.append(material)
    cycles.add_camera(Camera.from_fov(40, 30, 40))
    scene = bpy.context.scene
    scene.view_settings.view_transform = "Standard"
    _, plain = cycles.render_geometry()
    scene.view_settings.view_transform, scene.view_settings.exposure = view_transform, 2
    scene.render.dither_intensity = 2
    _, layers = cycles.render_geometry()
    assert np.allclose(layers["albedo"], 0.18, atol=1e-6)
    assert np.allclose(layers["normal"], unit(np.array([0, -0.2, 1])), atol=NORMAL_STEP)
    assert np.array_equal(layers["normal"], plain["normal"])


@pytest.mark.parametrize("size", [(64, 48), (48, 64), (63, 47)])
@pytest.mark.parametrize("focal", [(60.0, 60.0), None])
def test_layers_align_and_a_known_point_projects_on_any_frame(size, focal):
    centre = np.array([0.3, -0.2, -4])
    add_ball(centre)
    given = Camera(*size, focal, 0.06, (size[0] / 2 + 3, size[1] / 2 - 2))
    cycles.add_camera(given)
    camera, layers = cycles.render_geometry()
    assert {layer.shape[:2] for layer in layers.values()} == {size[::-1]}
    mask = layers["mask"][..., 0] > 0
    # Each pixel's normal names a point on the ball, which must project back to that pixel.
    rows, columns = np.nonzero(mask)
    for lens in (given, camera):
        projected = lens.project(centre + layers["normal"][mask])
        assert np.abs(projected - np.stack([columns, rows], axis=1) - 0.5).max() < 0.1


def test_the_sky_is_zero_and_previews_and_scores_skip_it():
    add_ball((0, 0, -4))
    cycles.add_camera(Camera.from_fov(40, 30, 50))
    truth = Sample(cycles.render_geometry()[1])
    assert not any(layer[~truth.mask].any() for layer in truth.layers.values())
    shown = preview("depth", truth.layers["depth"], truth.mask)[truth.mask]
    assert (shown.min(), shown.max()) == (0, 255)
    wrong_in_the_sky = np.where(truth.mask[..., None], truth.layers["normal"], 1)
    assert score(Sample({"normal": wrong_in_the_sky}), truth)["angular_error_deg"] == 0


def test_a_scene_set_to_video_still_yields_every_layer_and_a_missing_one_fails(monkeypatch):
    add_wall(2)
    cycles.add_camera(Camera.from_fov(40, 30, 50))
    output = bpy.context.scene.render.image_settings
    if hasattr(output, "media_type"):
        output.media_type = "VIDEO"
    output.file_format = "FFMPEG"
    assert all(layer.any() for layer in cycles.render_geometry()[1].values())
    monkeypatch.setattr(cycles, "read_exr", lambda path: {})
    with pytest.raises(UnshadeError, match="no Depth pass"):
        cycles.render_geometry()


def test_scenes_leave_no_data_blocks_behind(render):
    def blocks():
        names = bpy.data.bl_rna.properties
        return {
            p.identifier: len(getattr(bpy.data, p.identifier))
            for p in names
            if p.type == "COLLECTION"
        }

    scene = {"quality": "reference", "samples": 1, "material.model": "lambert", "lights.count": 1}
    counts = []
    for index in range(5):
        render({**scene, "lights.distance_m": 0.6}, index)
        counts.append(blocks())
    assert counts == counts[:1] * 5
