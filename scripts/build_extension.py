"""Build the slim extension zip with Blender's own builder. Run it with a Python that has bpy."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parent.parent
FILES = ("blender_manifest.toml", "LICENSE", "__init__.py")
PACKAGES = ("addon", "cli", "core", "methods", "synth", "workflows")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="The folder for the zip")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    # What `blender --command extension` runs.
    builder = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")
    # It takes a whole folder, and a checkout may also hold environments and results.
    with tempfile.TemporaryDirectory() as stage:
        for name in FILES:
            shutil.copy(ROOT / name, stage)
        clutter = shutil.ignore_patterns("__pycache__", ".*")
        for name in PACKAGES:
            shutil.copytree(ROOT / name, Path(stage, name), ignore=clutter)
        command = [sys.executable, builder, "build", "--source-dir", stage, "--output-dir", out]
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    raise SystemExit(main())
