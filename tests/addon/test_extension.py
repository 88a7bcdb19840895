"""Build the zip, and run the checks in installed/ against it, in a Blender with its own folders."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

import unshade

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
PACKAGES = ("addon", "cli", "core", "methods", "synth", "workflows")


def build(root, out):
    subprocess.run([sys.executable, root / "scripts/build_extension.py", "--out", out], check=True)
    return out / f"unshade-{unshade.__version__}.zip"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("dist"))


def test_the_zip_holds_the_whole_package_and_no_wheels(built):
    with zipfile.ZipFile(built) as archive:
        names = set(archive.namelist())
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    wanted = {
        path.relative_to(ROOT).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    assert names == wanted | {"blender_manifest.toml", "LICENSE", "__init__.py"}
    assert "wheels" not in manifest


def test_clutter_in_a_checkout_stays_out_of_the_zip(tmp_path):
    root = tmp_path / "checkout"
    clutter = [
        "env/lib/core/x.py",
        ".venv/x",
        "core/__pycache__/x.pyc",
        "core/.DS_Store",
        "a.blend",
    ]
    kept = ["LICENSE", "__init__.py", *(f"{package}/kept.py" for package in PACKAGES)]
    for name in [*kept, "tests/core/x.py", "scripts/x.py", *clutter]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    for name in ("blender_manifest.toml", "scripts/build_extension.py"):
        shutil.copy(ROOT / name, root / name)
    with zipfile.ZipFile(build(root, root / "dist")) as archive:
        assert set(archive.namelist()) == {"blender_manifest.toml", *kept}


@pytest.mark.parametrize("checks", sorted(path.name for path in HERE.glob("installed/check_*.py")))
def test_the_installed_extension(checks, built, tmp_path):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("BLENDER_USER_")}
    for name in ("BLENDER_USER_RESOURCES", "TMPDIR"):
        (tmp_path / name).mkdir()
        environment[name] = str(tmp_path / name)
    command = [sys.executable, "-m", "pytest", "--tb=short", "-pno:cacheprovider"]
    done = subprocess.run(
        [*command, HERE / "installed" / checks],
        env=environment | {"UNSHADE_ZIP": str(built)},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    if done.returncode:
        pytest.fail(done.stdout, pytrace=False)
