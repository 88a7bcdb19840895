from dataclasses import replace

import numpy as np
import pytest

from unshade import UnshadeError
from unshade.core.sun import from_compass
from unshade.synth.kinds import KINDS
from unshade.synth.outdoor.check import check
from unshade.synth.outdoor.day import draw_day
from unshade.synth.outdoor.recipe import DayRecipe
from unshade.synth.recipes import load_recipe

KIND = KINDS["outdoor"]
DAY = {"location": (45, 9), "date": "2025-06-21", "step_minutes": 240, "lowest_sun_deg": 20}


def render(**changes):
    bpy = pytest.importorskip("bpy")
    recipe = load_recipe(KIND, None, {"size": (48, 32), "samples": 2, "day": DAY, **changes})
    try:
        return KIND.step("render")(recipe, KIND.step("plan")(recipe), 0, 0)
    finally:
        bpy.ops.wm.read_factory_settings(use_empty=True)


@pytest.fixture(scope="module")
def town():
    return render()


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    """A user's file: a floating slab over a lawn, with lights of its own and a script."""
    bpy = pytest.importorskip("bpy")
    from unshade.core.blender.versions import node_tree

    path = tmp_path_factory.mktemp("yard") / "yard.blend"
    bpy.ops.wm.read_factory_settings(use_empty=True)
    paint = bpy.data.materials.new("paint")
    inputs = node_tree(paint).nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (0.2, 0.4, 0.1, 1)
    inputs["Specular IOR Level"].default_value, inputs["Emission Strength"].default_value = 0, 5
    for size, height in ((100, 0), (2, 3)):
        bpy.ops.mesh.primitive_plane_add(size=size, location=(0, 0, height))
        bpy.context.object.data.materials.append(paint)
    bpy.ops.object.light_add(type="SUN")
    bpy.ops.object.camera_add(location=(0, 0, 10))
    scene = bpy.context.scene
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 18
    scene.render.use_border, scene.render.border_max_x = True, 0.5
    script = bpy.data.texts.new("on_load.py")
    script.from_string(f"open({str(path.with_name('ran'))!r}, 'w').close()")
    script.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.read_factory_settings(use_empty=True)
    return path


def test_a_town_is_consistent_and_repeatable(town):
    assert check(town) == []
    assert 0.05 < town.layers["sky_mask"].mean() < 0.4
    sky = town.layers["images"][:, ~town.mask]
    assert np.isclose(sky, town.record["sky_colours"][:, None], rtol=1e-4).mean() > 0.98
    assert not any(town.layers[name][~town.mask].any() for name in ("sky_basis", "albedo"))
    assert np.array_equal(render().layers["images"], town.layers["images"])


def test_check_finds_what_disagrees(town):
    layers, late = town.layers, [t.replace("+01:00", "+00:00") for t in town.record["times"]]
    faults = {
        "times and place": replace(town, record={**town.record, "times": late}),
        "sky mask": town.with_layers(sky_mask=layers["mask"]),
        "face away": town.with_layers(normal=-layers["normal"]),
        "darker": town.with_layers(sun_basis=layers["sun_basis"] / 2),
        "not the sum": town.with_layers(images=layers["images"][::-1]),
    }
    for words, sample in faults.items():
        assert words in check(sample)[0]


def test_a_users_scene_gets_daylight_alone_and_is_left_as_it_was(yard):
    before = yard.read_bytes()
    day = render(scene={"blend": yard, "north_deg": 90}, bounces=0)
    assert yard.read_bytes() == before and [p.name for p in yard.parent.iterdir()] == [yard.name]
    assert check(day) == [] and day.mask.all()
    suns = day.record["sun_directions"]
    direct = (1 - day.layers["shadow"]) * suns[:, 2, None, None, None] * (0.2, 0.4, 0.1)
    assert np.abs(day.layers["sun_basis"] - direct).max() < 1e-3
    # North is the scene's +x, which is to the picture's right, so east is down.
    rows, columns = np.nonzero(day.layers["shadow"][0, ..., 0])
    east, north = (np.array([rows.mean() - 15.5, columns.mean() - 23.5])) * 18 / 48
    assert (east, north) == pytest.approx(-3 * suns[0, :2] / suns[0, 2], abs=0.25)


def test_the_physical_sun_is_as_strong_as_blenders_own_disc(yard):
    from unshade.synth import cycles
    from unshade.synth.outdoor import daylight, stage

    bpy = pytest.importorskip("bpy")
    stage.set_blend(yard, (24, 16))
    sun = from_compass(np.array([120.0]), 40)
    skylit, colours = daylight.physical_skies(sun, 1, 32, {}, np.ones(1))
    bpy.context.scene.world.node_tree.nodes["Sky Texture"].sun_disc = True
    whole = cycles.render_passes(["Combined"], 32)["Combined"]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    sunlight = (whole - skylit[0])[:, -6:].mean(axis=(0, 1))
    assert sunlight == pytest.approx(colours[0] * sun[0, 2] * (0.2, 0.4, 0.1), rel=0.05)


def test_every_fourth_day_is_an_equinox():
    days = [draw_day(DayRecipe(), np.random.default_rng(index), index) for index in range(5)]
    flatness = [np.linalg.svd(day.suns)[1][2] for day in days]
    assert max(flatness[::4]) < 0.01 < max(flatness)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"day.date": "21/06/2025"}, "written as"),
        ({"day.location": "120,45"}, "latitude"),
        ({"day": {"location": "80,0", "date": "2025-12-21"}}, "stays below"),
        ({"scene.blend": "absent.blend"}, "no file"),
        ({"size": "8000x8000"}, "over the limit"),
    ],
)
def test_a_bad_recipe_is_refused_before_rendering(changes, words):
    with pytest.raises(UnshadeError, match=words):
        KIND.step("plan")(load_recipe(KIND, None, changes))
