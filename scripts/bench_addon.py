"""Time how long the add-on holds Blender's interface. Run it with a Python that has bpy."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from unshade.core.colour import quantise
from unshade.core.images import write_image

MODULE = "bl_ext.user_default.unshade"
SIZES = ((612, 512), (4000, 3000))


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def write_photos(folder: Path, width: int, height: int) -> Path:
    """Four noisy photos of a matte, rippled card. Returns their light file."""
    rng = np.random.default_rng(0)
    lights = np.array([[0.6, 0, 0.8], [0, 0.6, 0.8], [-0.6, 0, 0.8], [0, -0.6, 0.8]])
    slope = 0.3 * np.sin(np.arange(width) / 20)[:, None]
    for index, (x, _, z) in enumerate(lights):
        photo = 0.6 * (slope * x + z) / np.hypot(slope, 1) + rng.normal(
            0, 0.005, (height, width, 3)
        )
        write_image(folder / f"{index}.tif", quantise(photo, 16), "linear")
    np.savetxt(folder.with_suffix(".txt"), lights)
    return folder.with_suffix(".txt")


def measure(scratch: Path) -> None:
    builder = Path(__file__).with_name("build_extension.py")
    subprocess.run([sys.executable, builder, "--out", scratch], check=True, capture_output=True)
    os.environ["BLENDER_USER_RESOURCES"] = str(scratch)
    import bpy

    (archive,) = scratch.glob("*.zip")
    bpy.ops.extensions.package_install_files(
        filepath=str(archive), repo="user_default", enable_on_install=False
    )
    print(f"enable: {milliseconds(lambda: bpy.ops.preferences.addon_enable(module=MODULE)):.0f} ms")
    runner = sys.modules[f"{MODULE}.addon.runner"]
    stereo = bpy.context.scene.unshade.stereo
    stereo.method, stereo.settings.integrator = "least-squares", "frankot-chellappa"
    for width, height in SIZES:
        folder = scratch / f"{width}x{height}"
        stereo.source, stereo.settings.lights = (
            str(folder),
            str(write_photos(folder, width, height)),
        )
        clicks, cancels, ticks = [], [], []
        for _ in range(5):
            clicks.append(milliseconds(lambda: bpy.ops.unshade.run(wait=False)))
            time.sleep(0.3)
            cancels.append(milliseconds(bpy.ops.unshade.cancel))
        bpy.ops.unshade.run(wait=False)
        while runner.current is not None:
            time.sleep(0.1)
            ticks.append(milliseconds(runner.tick))
        if runner.report.failed:
            raise SystemExit(runner.report.text)
        print(
            f"{folder.name}: Run {max(clicks):.0f} ms, cancel {max(cancels):.0f} ms (worst of 5), "
            f"poll {statistics.median(ticks):.2f} ms (median), adding the result {ticks[-1]:.0f} ms"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary))
