import pytest

from unshade.synth.kinds import KINDS
from unshade.synth.recipes import load_recipe


@pytest.fixture(scope="session")
def render():
    """Renders one small stereo sample in this process."""
    kind = KINDS["stereo"]

    def call(changes, index=0, preset=None):
        recipe = load_recipe(kind, preset, {"size": (40, 30), "lights.count": 4, **changes})
        if recipe.quality == "fast" or recipe.material.model != "lambert":
            pytest.importorskip("torch")
        if recipe.quality == "reference":
            pytest.importorskip("bpy")
        return kind.step("render")(recipe, kind.step("plan")(recipe), 0, index)

    return call
