"""The child process: its progress, its failures, and that it never outlives its use."""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import bpy
import pytest


def is_alive(pid):
    state = subprocess.run(["ps", "-ostat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def leftovers():
    exports = Path(os.environ["BLENDER_USER_RESOURCES"]).glob("extensions/.user/*/*/exports/*")
    return [*Path(tempfile.gettempdir()).glob("unshade-*"), *exports]


def assert_gone(pids):
    deadline = time.monotonic() + 20
    while any(map(is_alive, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert leftovers() == []


def failure():
    with pytest.raises(RuntimeError) as caught:
        bpy.ops.unshade.run()
    assert not bpy.data.images and leftovers() == []
    return str(caught.value).removeprefix("Error: ").strip()


@pytest.mark.parametrize("how", ["cancel", "load", "disable"])
def test_no_worker_or_scratch_file_outlives_its_run(how, addon, probe):
    probe.act = "hang"
    assert bpy.ops.unshade.run(wait=False) == {"FINISHED"}
    job = addon.runner.current.job
    addon.tick_until(lambda: job.step.startswith("Hanging"))
    pids = job.step.split()[1:]
    assert job.fraction == 0.25 and all(map(is_alive, pids)) and leftovers()
    assert not bpy.ops.unshade.run.poll()
    if how == "cancel":
        bpy.ops.unshade.cancel()
        assert addon.runner.report.text == "Cancelled" and bpy.ops.unshade.run.poll()
    elif how == "load":
        bpy.ops.wm.read_homefile(use_empty=True)
    else:
        bpy.ops.preferences.addon_disable(module=addon.name)
    assert not is_alive(pids[0])
    assert_gone(pids)
    assert not bpy.app.timers.is_registered(addon.runner.tick) and not bpy.data.images


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"], ids=["quit", "crash"])
def test_no_worker_outlives_blender(ending, installed):
    script = f"""
import bpy, os, sys, time
bpy.ops.preferences.addon_enable(module={installed!r})
choices = bpy.context.scene.unshade
choices.family, choices.probe.source, choices.probe.methods.all_kinds.act = "probe", "x", "hang"
bpy.ops.unshade.run(wait=False)
job = sys.modules["{installed}.addon.runner"].current.job
while not job.poll() and not job.step.startswith("Hanging"):
    time.sleep(0.01)
print(job.step, flush=True)
{ending}
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert_gone(printed.split("Hanging")[1].split()[:2])


def test_escape_cancels_only_while_a_method_runs(addon):
    (key,) = bpy.context.window_manager.keyconfigs.addon.keymaps["Window"].keymap_items
    assert (key.type, key.idname) == ("ESC", "unshade.cancel")
    assert not bpy.ops.unshade.cancel.poll()


def test_a_refusal_is_one_line_in_the_panels_words_with_its_warnings(addon, probe):
    probe.act = "refuse"
    assert failure() == 'A file is needed: pass "Side File"'
    assert addon.runner.report.warnings == ["The light is poor"]


def test_a_crash_is_reported_and_the_next_run_works(addon, probe):
    probe.act = "crash"
    assert failure().endswith("ended with code 3 and no result. the last words")
    probe.act = "finish"
    bpy.ops.unshade.run()
    assert addon.runner.report.warnings == ["Take care"] and leftovers() == []


def test_a_missing_input_is_named(addon, tmp_path):
    stereo = bpy.context.scene.unshade.stereo
    stereo.method, stereo.source = "least-squares", str(tmp_path / "nowhere")
    assert str(tmp_path / "nowhere") in failure()


def test_missing_libraries_are_named(addon, probe, tmp_path):
    probe.act = "need-torch"
    assert f"{sys.executable} lacks torch: " in failure()
    venv.create(tmp_path / "bare", symlinks=True)
    addon.preferences.python = str(tmp_path / "bare")
    assert "bare/bin/python lacks numpy, scipy, OpenEXR, OpenImageIO, pillow: " in failure()


def test_a_python_that_is_not_there_disables_the_button(addon, probe, tmp_path):
    addon.preferences.python = str(tmp_path / "python")
    assert not bpy.ops.unshade.run.poll()
    assert "There is no Python at" in failure()


def test_blenders_python_variables_do_not_reach_the_child(probe, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    bpy.ops.unshade.run()
    assert json.loads(bpy.data.texts[0].as_string())["leaked"] == []


def test_each_run_saves_its_files_in_a_new_folder(probe, tmp_path):
    bpy.context.scene.unshade.out = str(tmp_path)
    bpy.context.scene.unshade.probe.settings.mesh = True
    bpy.ops.unshade.run()
    bpy.ops.unshade.run()
    probe.act = "refuse"
    with pytest.raises(RuntimeError):
        bpy.ops.unshade.run()
    files = {"albedo.exr", "albedo.png", "mesh.ply", "result.json"}
    saved = {folder.name: {path.name for path in folder.iterdir()} for folder in tmp_path.iterdir()}
    assert saved == {"card all-kinds": files, "card all-kinds 2": files}


def test_an_export_is_kept_when_no_folder_was_chosen(addon, probe):
    bpy.context.scene.unshade.probe.settings.mesh = True
    bpy.ops.unshade.run()
    folder = addon.runner.report.files
    assert (folder / "mesh.ply").read_text() == "ply"
    (folder / "mesh.ply").unlink()
    folder.rmdir()
