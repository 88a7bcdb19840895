from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade import UnshadeError, UnshadeWarning
from unshade.synth.kinds import KINDS
from unshade.synth.plan import Plan, split_cycle
from unshade.synth.recipes import load_recipe, recipe_text

STEREO = KINDS["stereo"]


@pytest.mark.parametrize("preset", ["blobby", "sculpture", "cyclesps"])
def test_a_printed_preset_loads_as_the_same_recipe(preset, tmp_path):
    recipe = load_recipe(STEREO, preset, {"shape.folder": tmp_path / 'é "x"'})
    (tmp_path / "copy.toml").write_text(recipe_text(recipe), "utf-8-sig", newline="\r\n")
    assert load_recipe(STEREO, tmp_path / "copy.toml", {}) == recipe


def test_paths_in_a_file_start_from_its_folder_and_changes_go_on_top(tmp_path):
    (tmp_path / "r.toml").write_text('[shape]\nfolder = "scans"\ndetail = 50')
    shape = load_recipe(STEREO, tmp_path / "r.toml", {"shape.fill": "0.5,0.7"}).shape
    assert (shape.folder, shape.detail, shape.fill) == (tmp_path / "scans", 50, (0.5, 0.7))


@pytest.mark.parametrize(
    ("text", "message"),
    [("[lights]\ncuont = 3", "lights.cuont; did you mean count"), ("size = [", r"r\.toml: ")],
)
def test_mistakes_in_a_file_are_named(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(UnshadeError, match=message):
        load_recipe(STEREO, tmp_path / "r.toml", {})


def test_presets_say_when_they_have_no_tables():
    with pytest.warns(UnshadeWarning, match="Disney materials are used"):
        STEREO.step("plan")(load_recipe(STEREO, "blobby", {}))


def test_an_absurd_sample_is_refused():
    with pytest.raises(UnshadeError, match="over the limit"):
        STEREO.step("plan")(load_recipe(STEREO, "cyclesps", {"size": 4096}))


@given(st.integers(3, 130), st.integers(1, 4))
def test_splits_share_no_file_and_no_group(count, group):
    sources = {"meshes": [Path(f"{number}.obj") for number in range(count)]}
    plan = Plan([], sources, split_cycle(sources, group), False, False, 0)
    pools = {plan.split(index): plan.files("meshes", index) for index in range(10 * group)}
    assert len(pools) == 3 and all(pools.values())
    assert sorted(file for pool in pools.values() for file in pool) == sorted(sources["meshes"])
    assert all(plan.split(i) == plan.split(i - i % group) for i in range(25 * group))
