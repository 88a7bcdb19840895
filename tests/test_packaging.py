import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

import unshade

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("addon", "cli", "core", "methods", "synth", "workflows")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "__main__.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    return next(source.glob("dist/*.whl"))


def test_the_three_version_numbers_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    assert project["version"] == manifest["version"] == unshade.__version__


def test_the_wheel_holds_every_module_preset_and_weight(wheel):
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*.*")]
    wanted = {f"unshade/{p.relative_to(ROOT).as_posix()}" for p in files if p.suffix != ".pyc"}
    assert wanted <= set(zipfile.ZipFile(wheel).namelist())


def test_the_demo_runs_from_the_wheel(wheel, tmp_path):
    pytest.importorskip("torch")
    bpy = pytest.importorskip("bpy")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    place = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    where = [sys.executable, "-c", "import unshade; print(unshade.__file__)"]
    assert str(tmp_path) in subprocess.check_output(where, text=True, **place)
    subprocess.run([sys.executable, "-m", "unshade", "demo"], check=True, **place)

    out = tmp_path / "unshade-demo"
    assert (out / "contact-sheet.png").exists()
    scores = json.loads((out / "scores.json").read_text())
    assert (
        0
        < scores["stereo-net"]["angular_error_deg"]
        < scores["least-squares"]["angular_error_deg"]
        < 20
    )
    bpy.ops.wm.open_mainfile(filepath=str(out / "demo.blend"))
    normal = bpy.data.objects["stereo"].active_material.node_tree.nodes["normal"].image
    assert normal.packed_file and normal.is_float and tuple(normal.size) == (192, 160)
    bpy.ops.wm.read_factory_settings(use_empty=True)
