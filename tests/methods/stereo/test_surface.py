import subprocess
import sys

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from unshade import Sample, UnshadeError, UnshadeWarning, height, relight, run, write_lights
from unshade.core.arrays import angle_deg, unit
from unshade.core.colour import quantise
from unshade.core.images import read_photo, write_image
from unshade.core.lights import Lights
from unshade.methods.stereo.regions import label_regions
from unshade.methods.stereo.surface.height import depth_from_height, integrate
from unshade.methods.stereo.surface.relighting import visibility

INTEGRATORS = ["frankot-chellappa", "horn-brooks", "bilateral"]
masks = st.builds(
    lambda seed, rows, columns, share: np.random.default_rng(seed).random((rows, columns)) < share,
    *(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 30), st.floats(0.3, 1)),
)


@given(masks)
def test_regions_match_scipys(mask):
    labels, count = ndimage.label(mask)
    np.testing.assert_array_equal(label_regions(mask)[0], labels)
    assert label_regions(mask)[1] == count


@given(masks.filter(np.any), st.floats(-2, 2), st.floats(-2, 2), st.sampled_from(INTEGRATORS[1:]))
def test_a_plane_is_recovered_on_any_mask(mask, right, up, integrator):
    normal = np.broadcast_to(unit(np.array([-right, -up, 1])), (*mask.shape, 3))
    rows, columns = np.indices(mask.shape)
    plane, (labels, count) = right * columns - up * rows, ndimage.label(mask)
    lowest = np.append(0, ndimage.minimum(plane, labels, range(1, count + 1)))
    found = integrate(normal, mask, None, integrator)
    np.testing.assert_allclose(found, (plane - lowest[labels]) * mask, atol=0.1)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_hills_keep_their_shape_tilt_and_scale(studio, integrator):
    normal, true_height = studio.hills()
    assert (
        integrate(normal, np.ones(studio.shape, bool), None, integrator) - true_height
    ).std() < 0.05


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_perspective_gives_true_depth(studio, integrator):
    camera = studio.pinhole
    normal, mask, points = studio.ball_in_perspective(camera, np.array([0.03, -0.02, -1]), 0.45)
    assert mask.all()
    depth = -points[..., 2]
    found = depth_from_height(
        integrate(normal, mask, camera, integrator), mask, camera, depth.mean()
    )
    assert np.abs(found - depth).max() < 0.01 * np.ptp(depth)


def test_bilateral_keeps_a_depth_jump(studio):
    rows, columns = np.indices(studio.shape)
    # A pipe that rises out of the floor, so that its sides hang over it.
    aside, rise = rows - 35.4, 0.4 * (columns - 50)
    bulge = np.sqrt(np.maximum(15**2 - aside**2, 0))
    on_pipe = (bulge > 0) & (bulge + rise > 0)
    normal = np.where(on_pipe[..., None], unit(np.dstack([-0.4 * bulge, -aside, bulge])), (0, 0, 1))
    truth, mask = (bulge + rise) * on_pipe, np.ones(studio.shape, bool)
    smooth, jumping = (
        (integrate(normal, mask, None, name) - truth).std() for name in INTEGRATORS[1:]
    )
    assert jumping < smooth / 2


@pytest.mark.parametrize("kind", ["tilt", "bowl", "waves"])
def test_flattening_removes_the_broad_shape_and_keeps_the_detail(kind):
    rows, columns = np.indices((150, 200))
    detail = 0.2 * np.sin(columns * 1.1) * np.sin(rows * 0.9)
    broad = 0.15 * columns + (kind != "tilt") * ((columns - 100) ** 2 + (rows - 70) ** 2) / 900
    broad = broad + (kind == "waves") * 2 * np.sin(columns / 25)

    def normals(surface):
        down, across = np.gradient(surface)
        return unit(np.dstack([-across, down, np.ones_like(down)])).astype(np.float32)

    result = height(Sample({"normal": normals(detail + broad)}), flatten=kind)
    assert angle_deg(result.layers["normal"], normals(detail)).mean() < 0.5
    assert result.layers["height"].std() < 0.2


@pytest.fixture
def solved(studio, tmp_path):
    normal, mask = studio.sphere()
    folder = studio.save(tmp_path / "in", studio.shade(normal, studio.lights()), mask)
    write_lights(folder / "lights.json", studio.lights())
    return run("l1", folder, tmp_path / "solved", frame_width=0.96), tmp_path / "solved"


@pytest.mark.parametrize("suffix", ["png", "tiff", "exr"])
def test_exported_normals_survive_and_directx_changes_green_alone(solved, tmp_path, suffix):
    (result, folder), maps = solved, {}
    for green in ("opengl", "directx"):
        height(folder, tmp_path / green, maps=suffix, green=green)
        path = tmp_path / green / "maps" / f"normal_{green}.{suffix}"
        maps[green] = read_photo(path).linear("linear")
        again = height(path, input_green=green).layers["normal"]
        assert angle_deg(again, result.layers["normal"])[result.mask].max() < 0.01
    np.testing.assert_array_equal(maps["opengl"][..., ::2], maps["directx"][..., ::2])
    np.testing.assert_allclose(maps["opengl"][..., 1], 1 - maps["directx"][..., 1], atol=2e-5)
    stored = read_photo(tmp_path / "opengl" / "maps" / f"height.{suffix}").linear("linear")[..., :1]
    np.testing.assert_allclose(
        stored * result.record["height_range"], result.layers["height"], atol=1e-3
    )


@pytest.mark.parametrize("suffix", ["ply", "glb", "gltf"])
def test_the_mesh_is_the_sphere_in_metres_and_faces_the_camera(solved, tmp_path, suffix, command):
    assert command("height", solved[1], "--out", tmp_path / "out", "--mesh", suffix)[0] == 0
    mesh = trimesh.load(tmp_path / "out" / f"mesh.{suffix}", force="mesh", process=False)
    assert len(mesh.vertices) == solved[0].mask.sum()
    centre = (0.02, 0.01, mesh.vertices[:, 2].max() - 0.3)
    np.testing.assert_allclose(np.linalg.norm(mesh.vertices - centre, axis=1), 0.3, atol=0.002)
    assert (mesh.face_normals[:, 2] > 0).all()
    colours = (mesh.visual if suffix == "ply" else mesh.visual.to_color()).vertex_colors
    np.testing.assert_allclose(np.median(colours[:, :3], axis=0), (218, 188, 149), atol=1)


def test_a_normal_maps_background_and_green_are_recognised(studio, tmp_path):
    (normal, truth), mask = studio.hills(), studio.sphere()[1]
    write_image(tmp_path / "signed.exr", normal * mask[..., None])
    packed = np.where(mask[..., None], normal * (0.5, -0.5, 0.5) + 0.5, 1)
    write_image(tmp_path / "down.png", quantise(packed, 8))
    with pytest.warns(UnshadeWarning, match="DirectX"):
        results = [height(tmp_path / name) for name in ("signed.exr", "down.png")]
    assert [result.record["input_green"] for result in results] == ["opengl", "directx"]
    for result in results:
        assert (result.mask == mask).all()
        assert (result.layers["height"][..., 0] - truth)[mask].std() < 0.05
    write_image(tmp_path / "photo.png", quantise(studio.shade(normal, studio.lights())[0], 8))
    with pytest.raises(UnshadeError, match="not a normal map"):
        height(tmp_path / "photo.png")


def test_a_default_run_imports_nothing_slow(solved):
    code = (
        "import sys, unshade; unshade.run('l1', sys.argv[1]);"
        "print({'scipy', 'trimesh', 'torch', 'bpy'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", code, solved[1].parent / "in"]
    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_relighting_a_colour_chart_reproduces_its_photos(studio, tmp_path, command):
    rng = np.random.default_rng(0)
    chart = rng.uniform(0.03, 0.8, (4, 6, 3)).repeat(18, axis=0).repeat(16, axis=1)
    lights = studio.lights(8, rng.uniform(0.6, 1.2, (8, 3)))
    photos = studio.shade(
        np.broadcast_to(unit(np.array([0.1, -0.2, 1])), chart.shape), lights, chart
    )
    write_lights(studio.save(tmp_path / "in", photos) / "lights.json", lights)
    run("l1", tmp_path / "in", tmp_path / "solved")
    flags = ["--lights", str(tmp_path / "in/lights.json"), "--out", str(tmp_path / "relit")]
    assert command("relight", tmp_path / "solved", *flags)[0] == 0
    for index, photo in enumerate(photos):
        path = tmp_path / "relit" / f"relit_{index:03d}.exr"
        np.testing.assert_allclose(read_photo(path).linear(), photo, rtol=0.01)
        np.testing.assert_allclose(read_photo(path.with_suffix(".png")).linear(), photo, atol=0.005)
    assert "--overwrite" in command("relight", tmp_path / "solved", *flags)[2]


def test_a_light_on_the_left_can_be_typed(solved, tmp_path, command):
    assert command("relight", solved[1], "--light", "-1,0,0.2", "--out", tmp_path / "left")[0] == 0
    picture = read_photo(tmp_path / "left/relit_000.exr").linear()
    assert picture[35, 25, 0] > 0.5 and picture[35, 75, 0] == 0


@pytest.mark.parametrize("light", [(1, 0.3, 0.5), (-0.5, -0.6, 0.4), (0, 0, 1)])
def test_a_convex_object_casts_no_shadow_on_itself(studio, solved, light):
    photo = studio.shade(studio.sphere()[0], Lights.distant(np.array([light]), [[2, 1, 0.5]]))
    pictures = relight(solved[1], light=light, colour=(2, 1, 0.5)).layers["images"]
    assert np.quantile(np.abs(np.asarray(pictures) - photo), 0.999) < 0.01


@pytest.mark.parametrize("towards", [(1, 0), (0, 1), (-0.6, 0.8), (0.8, -0.6), (-0.8, -0.6)])
def test_a_post_casts_a_shadow_of_the_right_length_away_from_the_light(towards):
    ground = np.zeros((81, 101), np.float32)
    ground[37:44, 47:54] = 10
    lit = visibility(ground, ground > -1, unit(np.array([*towards, 0.5])))

    def along(distance):
        return lit[round(40 + distance * towards[1]), round(50 - distance * towards[0])]

    assert [along(distance) for distance in (-10, 0, 8, 17, 27)] == [1, 1, 0, 0, 1]


def test_near_lights_relight_from_depth(studio, tmp_path):
    normal, mask, points = studio.ball_in_perspective(studio.pinhole, np.array([0, 0, -0.5]), 0.08)
    leds = studio.leds(9)
    photos = studio.shade(normal, leds, points=points)
    run(
        "near-light", studio.sample(photos[:8], mask, leds.take(slice(8)), studio.pinhole), tmp_path
    )
    picture = relight(tmp_path, lights=leds).layers["images"][8]
    assert np.abs(picture - photos[8])[mask].mean() < 0.01 * photos[8][mask].mean()
