"""Fixtures for the checks, which test_extension.py runs in a process of their own."""

import os
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

MODULE = "bl_ext.user_default.unshade"


@pytest.fixture(scope="session")
def installed():
    """The zip, installed and then given one more family, with no change to its addon/."""
    import bpy

    bpy.ops.extensions.package_install_files(
        filepath=os.environ["UNSHADE_ZIP"], repo="user_default", enable_on_install=False
    )
    folder = Path(os.environ["BLENDER_USER_RESOURCES"], "extensions/user_default/unshade")
    shutil.copy(Path(__file__).with_name("probe.py"), folder / "methods")
    with (folder / "methods/catalogue.py").open("a") as catalogue:
        catalogue.write(
            "from . import probe\n"
            "METHODS[probe.METHOD.name], FAMILIES['probe'] = probe.METHOD, probe.PROBE\n"
        )
    return MODULE


@pytest.fixture
def addon(installed):
    """The enabled extension, in an empty file."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module=installed)
    runner = sys.modules[f"{installed}.addon.runner"]

    def tick_until(condition):
        """Stand in for the timer, which needs a window."""
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            assert bpy.app.timers.is_registered(runner.tick)
            runner.tick()
            time.sleep(0.01)

    yield SimpleNamespace(
        name=installed,
        runner=runner,
        tick_until=tick_until,
        preferences=bpy.context.preferences.addons[installed].preferences,
        module=lambda name: sys.modules[f"{installed}.{name}"],
    )
    if installed in bpy.context.preferences.addons:
        bpy.ops.preferences.addon_disable(module=installed)


@pytest.fixture
def probe(addon):
    """The settings of the probe's method, which is chosen and ready to run."""
    import bpy

    choices = bpy.context.scene.unshade
    choices.family, choices.probe.source = "probe", "card.png"
    return choices.probe.methods.all_kinds
