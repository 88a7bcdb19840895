"""Enabling the extension, and the properties and panel that it makes from the catalogue."""

import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import bpy
import numpy as np
import pytest


class Layout:
    """Notes what a panel draws, since a real layout needs a window."""

    def __init__(self, drawn, folded=False):
        self.drawn, self.folded = drawn, folded

    def prop(self, owner, name, **_):
        assert owner.bl_rna.properties[name].description
        self.drawn[name] = self.folded

    def label(self, text, **_):
        self.drawn["text"] = f"{self.drawn.get('text', '')} {text}"

    def panel(self, name, default_closed):
        return self, Layout(self.drawn, default_closed)

    def __getattr__(self, name):
        assert name in bpy.types.UILayout.bl_rna.functions
        return lambda *_, **__: self


def draw():
    view = next(area for area in bpy.data.screens["Layout"].areas if area.type == "VIEW_3D")
    place = {"region": SimpleNamespace(width=300), "space_data": view.spaces.active}
    context = SimpleNamespace(**bpy.context.copy() | place)
    drawn = {}
    bpy.types.UNSHADE_PT_method.draw(SimpleNamespace(layout=Layout(drawn)), context)
    return drawn


def settings_received():
    bpy.ops.unshade.run()
    return json.loads(bpy.data.texts[-1].as_string())["settings"]


def test_enabling_and_running_load_no_heavy_library_and_leave_the_path_alone(installed):
    import addon_utils

    path, numpy_version = list(sys.path), np.__version__
    bpy.ops.preferences.addon_enable(module=installed)
    bpy.context.scene.unshade.family = "probe"
    bpy.context.scene.unshade.probe.source = "card.png"
    bpy.ops.unshade.run()
    assert not {"torch", "scipy", "OpenImageIO", "OpenEXR", "PIL"} & set(sys.modules)
    assert (sys.path, sys.modules["numpy"].__version__) == (path, numpy_version)
    assert installed not in addon_utils._extensions_warnings_get()
    bpy.ops.preferences.addon_disable(module=installed)
    assert not hasattr(bpy.context.scene, "unshade")


def test_every_method_shows_each_option_and_starts_at_its_defaults(addon):
    scene, settings = bpy.context.scene, addon.module("core.settings")
    for method in addon.module("methods.catalogue").METHODS.values():
        scene.unshade.family = method.family.name
        getattr(scene.unshade, method.family.name).method = method.name
        drawn, values = draw(), {}
        for group, described in addon.module("addon.choices").settings_groups(scene):
            values |= addon.module("addon.properties").read_settings(group, described)
        for option in (o for group in method.settings_classes for o in settings.options(group)):
            assert option.name == "inner" or drawn[option.name] == option.advanced
        filled = settings.fill_each(method.settings_classes, values)
        assert filled == [settings_class() for settings_class in method.settings_classes]


def test_every_kind_of_value_reaches_the_method_as_typed(probe, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    typed = {
        "flag": False,
        "count": 7,
        "share": 0.7,
        "limit": 0.6,
        "size": [9, 2],
        "place": [-33.8688, 151.2093],
        "kind": "b",
        "maybe": False,
        "name": 'caf\u00e9 "1e3"',
    }
    for name, value in typed.items():
        setattr(probe, name, value)
    probe.limit_is_set = probe.place_is_set = probe.kind_is_set = probe.maybe_is_set = True
    probe.rounds_is_set, probe.side_file, probe.inner.depth = False, "//../l\u00e4mp s.lp", 4
    assert settings_received() == typed | {
        "act": "finish",
        "rounds": None,
        "side_file": str(tmp_path.parent / "l\u00e4mp s.lp"),
        "inner": {"depth": 4},
        "mesh": False,
    }


def test_a_relative_path_needs_a_saved_file(probe):
    probe.side_file = "//lights.lp"
    with pytest.raises(RuntimeError, match="save that first"):
        bpy.ops.unshade.run()
    assert "save that first" in draw()["text"]


def test_a_saved_choice_survives_a_longer_catalogue_and_a_shorter_one(addon, tmp_path):
    methods = addon.module("methods.catalogue").METHODS
    original, saved = dict(methods), str(tmp_path / "scene.blend")

    def reopen_with(*names):
        bpy.ops.preferences.addon_disable(module=addon.name)
        methods.clear()
        methods.update({name: replace(original["least-squares"], name=name) for name in names})
        methods.update(original)
        bpy.ops.preferences.addon_enable(module=addon.name)
        bpy.ops.wm.open_mainfile(filepath=saved)
        return bpy.context.scene.unshade.stereo

    bpy.ops.wm.save_as_mainfile(filepath=saved)
    reopen_with("old").method = "old"
    bpy.ops.wm.save_as_mainfile(filepath=saved)
    assert reopen_with("new", "newer", "old").method == "old"
    reopen_with()
    assert "method" in draw()
    with pytest.raises(RuntimeError, match="Choose a method"):
        bpy.ops.unshade.run()


def test_a_disabled_button_says_why(addon):
    def reason():
        assert not bpy.ops.unshade.run.poll()
        with pytest.raises(RuntimeError) as caught:
            bpy.ops.unshade.run()
        text = str(caught.value).rpartition("poll() ")[2]
        assert text in draw()["text"]
        return text

    choices = bpy.context.scene.unshade
    assert reason().startswith("Choose the input: a folder of photos")
    choices.stereo.source, choices.target = "photos", "OBJECT"
    assert reason().startswith("Select a mesh")
    bpy.ops.mesh.primitive_cube_add(calc_uvs=False)
    assert reason() == "Cube has no UV map: unwrap it first"
    bpy.context.object.data.uv_layers.new()
    assert bpy.ops.unshade.run.poll()
