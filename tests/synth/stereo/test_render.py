import numpy as np
import pytest
import trimesh

from unshade import UnshadeWarning, run
from unshade.core.arrays import angle_deg, dot, unit
from unshade.core.merl import CHANNEL_SCALES, SHAPE
from unshade.synth.stereo.check import check

pytestmark = pytest.mark.filterwarnings("ignore:(no MERL|with fewer)")

MATTE = {"material.model": "lambert"}
REFERENCE = {"quality": "reference", "samples": 1}
SCULPTURE = {"shape.kind": "sculpture", "shape.detail": 56}
QUALITIES = pytest.mark.parametrize("quality", [{}, REFERENCE], ids=["fast", "reference"])


def psnr(sample, reference):
    ours, true = (s.layers["images"][:, reference.mask] for s in (sample, reference))
    return 10 * np.log10(np.percentile(true, 99.9) ** 2 / np.mean((ours - true) ** 2))


@QUALITIES
def test_a_matte_sphere_solves_to_a_tenth_of_a_degree_where_all_lights_reach(render, quality):
    lights = {
        "lights.count": 8,
        "lights.cap_deg": 40,
        "lights.intensity": (0.5, 2),
        "lights.tint": 0.3,
    }
    truth = render(
        {**MATTE, **quality, **lights, "shape.kind": "sphere", "material.pattern": "uniform"}
    )
    analytic = unit(truth.camera.points(truth.layers["depth"]) + np.float32([0, 0, 1]))
    lit = truth.mask & (analytic @ truth.lights.directions.T > 0).all(axis=2)
    result = run("least-squares", truth)
    assert lit.sum() > 200
    assert angle_deg(result.layers["normal"], analytic)[lit].max() < 0.1
    assert np.allclose(result.layers["albedo"][lit], truth.layers["albedo"][lit], atol=2e-3)


@QUALITIES
def test_leds_follow_the_inverse_square_and_their_falloff(render, quality):
    near = {"lights.distance_m": 0.4, "lights.falloff": (0, 6), "camera.projection": "perspective"}
    truth = render({**MATTE, **quality, **near, "shape.kind": "sphere", "bounces": 0})
    lights, mask = truth.lights, truth.mask
    offsets = lights.positions_m[:, None] - truth.camera.points(truth.layers["depth"])[mask]
    beam = dot(-unit(offsets), lights.axes[:, None]) ** lights.falloff[:, None]
    shading = (
        beam * dot(unit(offsets), truth.layers["normal"][mask]).clip(0) / dot(offsets, offsets)
    )
    expected = shading[..., None] * lights.intensities[:, None] * truth.layers["albedo"][mask]
    assert np.abs(truth.layers["images"][:, mask] - expected).max() < 5e-3
    with pytest.warns(UnshadeWarning) as caught:
        run("least-squares", truth)
    assert all(word in str([w.message for w in caught]) for word in ("near", "perspective"))


def test_the_fast_path_matches_cycles_on_a_concave_sculpture(render):
    scene = {**MATTE, **SCULPTURE, "material.base_colour": 0.7, "lights.count": 2, "size": (48, 36)}
    fast, direct = render(scene, 2), render({**scene, "bounces": 0}, 2)
    reference = render({**scene, **REFERENCE, "samples": 1024}, 2)
    assert np.array_equal(fast.mask, reference.mask)
    for name in ("normal", "depth", "albedo"):
        assert np.allclose(fast.layers[name], reference.layers[name], atol=2e-3)
    assert psnr(fast, reference) > 50
    assert psnr(direct, reference) < 40


def test_glossy_bounces_carry_about_as_much_light_as_in_cycles(render):
    scene = {**SCULPTURE, "material.finish": "metallic", "lights.count": 2, "truth.indirect": True}
    fast, reference = render(scene, 2), render({**scene, **REFERENCE, "samples": 128}, 2)
    ours, true = (sample.layers["indirect"].mean() for sample in (fast, reference))
    assert ours == pytest.approx(true, rel=0.2)
    assert psnr(fast, reference) > 38


@QUALITIES
def test_shadow_and_indirect_layers_account_for_the_image(render, quality):
    layers = {"truth.shadow": True, "truth.indirect": True, "lights.cap_deg": 80}
    truth = render({**MATTE, **SCULPTURE, **quality, **layers}, 2)
    cosines = np.moveaxis(truth.layers["normal"] @ truth.lights.directions.T, 2, 0)[..., None]
    direct = truth.layers["albedo"] * cosines.clip(0) * (1 - truth.layers["shadow"])
    assert np.allclose(direct + truth.layers["indirect"], truth.layers["images"], atol=2e-3)
    assert (truth.layers["shadow"] * (cosines > 0.3)).any()
    assert truth.layers["indirect"].max() > 0.02


def test_changing_the_lights_leaves_geometry_camera_and_material_alone(render):
    one = render(SCULPTURE)
    other = render({**SCULPTURE, "lights": {"layout": "ring", "count": 7, "distance_m": 0.7}})
    assert one.describe()["camera"] == other.describe()["camera"]
    for name in one.layers.keys() - {"images"}:
        assert np.array_equal(one.layers[name], other.layers[name])


@pytest.mark.parametrize(
    "changes",
    [
        {"shape.kind": "vase", "lights.layout": "grid", "material.pattern": "superpixel"},
        {"lights.layout": "ring", "material.anisotropic": 0.8, "material.finish": "metallic"},
        {**SCULPTURE, "lights.layout": "even", "camera.projection": "perspective"},
    ],
)
def test_scenes_of_every_sort_pass_their_check(render, changes):
    assert check(render({**changes, "lights.count": 12})) == []


def test_the_cyclesps_preset_gives_one_object_three_finishes(render):
    trio = [render({"shape.detail": 40}, index, "cyclesps") for index in range(3)]
    assert all(np.array_equal(s.layers["normal"], trio[0].layers["normal"]) for s in trio)
    assert [s.layers["metallic"].max() for s in trio] == [0, 0, 1]
    assert [s.layers["specular"].max() > 1 for s in trio[:2]] == [False, True]
    assert len(np.unique(trio[0].layers["albedo"][..., 0])) > 100


def test_the_sensor_adds_its_noise_then_clips_and_rounds(render):
    bright = {"lights.intensity": 4}
    clean = render(bright)
    noisy = render({**bright, "sensor": {"read_noise": 0.01, "shot_noise": 0.04, "bits": 8}})
    true, seen = (sample.layers["images"][:, clean.mask] for sample in (clean, noisy))
    middle = (true > 0.2) & (true < 0.8)
    deviation = np.sqrt(0.01**2 + 0.04**2 * true)
    assert ((seen - true) / deviation)[middle].std() == pytest.approx(1, abs=0.1)
    assert true.max() > 1 == seen.max()
    assert np.allclose(seen * 255, np.rint(seen * 255), atol=1e-3)


@pytest.mark.parametrize("suffix", ["obj", "ply", "STL", "glb", "gltf", "fbx"])
def test_a_mesh_file_keeps_its_shape_and_its_creases(render, tmp_path, suffix):
    path, extents = tmp_path / f"a box.{suffix}", np.array([3, 2, 1]) * 1e-4
    if suffix == "fbx":
        bpy = pytest.importorskip("bpy")
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.mesh.primitive_cube_add(scale=(3, 1, 2))
        bpy.ops.export_scene.fbx(filepath=str(path))
    else:
        trimesh.creation.box(extents).export(path, file_type=suffix.lower())
    pose = {"folder": tmp_path, "turn_deg": 0, "tilt_deg": 0, "fill": 0.9}
    truth = render({**MATTE, **REFERENCE, "shape": pose, "lights.count": 1})
    assert (truth.mask.any(axis=0).sum(), truth.mask.any(axis=1).sum()) == (36, 24)
    assert np.allclose(truth.layers["normal"][truth.mask], (0, 0, 1), atol=1e-4)


def test_merl_direct_light_is_the_tables_value(render, tmp_path):
    half, difference, turn = np.meshgrid(*(np.arange(n) / n for n in SHAPE), indexing="ij")
    table = 0.1 + 2 * np.exp(-8 * half) + 0.1 * difference + 0.1 * turn
    colours = np.array([1.0, 0.6, 0.3])
    with (tmp_path / "paint.binary").open("wb") as file:
        np.array(SHAPE, "<i4").tofile(file)
        np.multiply.outer(colours / CHANNEL_SCALES, table).tofile(file)
    truth = render({"shape.kind": "sphere", "material.tables": tmp_path, "bounces": 0})

    # Rusinkiewicz's angles, by the two rotations that define them.
    for image, light in zip(truth.layers["images"], truth.lights.directions, strict=True):
        lit = truth.mask & (truth.layers["normal"] @ light > 0.01)
        normal, middle = (
            truth.layers["normal"][lit].astype(float),
            unit(light + np.array([0, 0, 1])),
        )
        sideways = unit(np.cross(normal, middle))
        phi = np.arctan2(sideways @ light, np.cross(sideways, middle) @ light) % np.pi
        shares = (
            np.sqrt(np.arccos(normal @ middle) / (np.pi / 2)),
            np.arccos(middle @ light) / (np.pi / 2),
        )
        cells = tuple(np.int32(s * n) for s, n in zip((*shares, phi / np.pi), SHAPE, strict=True))
        expected = np.outer(np.pi * table[cells] * (normal @ light), colours)
        assert np.abs(image[lit] / expected - 1).max() < 0.01
    assert truth.record["material"] == {"brdf": "merl", "table": "paint.binary"}
