"""Measure stereo-net: python scripts/stereo_net/bench.py WORK_FOLDER [PART ...]

The parts are relighting, unknown, diligent-speed and large; the default is all of them. Rendered
inputs are kept in the work folder. diligent-speed needs UNSHADE_DATA.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import unshade
from unshade.core.arrays import angle_deg
from unshade.core.colour import linear_to_srgb, quantise
from unshade.core.images import write_image
from unshade.methods.stereo.observations import without_truth
from unshade.methods.training.randomness import Random
from unshade.methods.training.scenes import random_scene

UNSEEN_SEED = 1000
HELD_OUT = 4


def psnr(relit: unshade.Sample, truth: unshade.Sample, counted: np.ndarray) -> float:
    """The mean over lights, on linear values clipped at 1, at the pixels (N, H, W) counted."""
    first, second = (np.asarray(sample.layers["images"]).clip(0, 1) for sample in (relit, truth))
    errors = ((first - second) ** 2).mean(-1)
    return float(np.mean(-10 * np.log10(errors.mean((1, 2), where=counted))))


def relighting(work: Path) -> None:
    """Cycles renders under 36 lights: each method solves 32, and is relit under the other four."""
    for kind in ("blob", "sculpture"):
        folder = work / kind
        recipe = {"shape": {"kind": kind}, "lights": {"count": 36}, "truth": {"shadow": True}}
        quality = {"quality": "reference", "size": (96, 80), "samples": 16}
        unshade.synthesize("stereo", folder, count=12, seed=UNSEEN_SEED, **recipe, **quality)
        for method in ("least-squares", "stereo-net"):
            scores = []
            for truth in unshade.open_dataset(folder):
                held, given = (truth.take_lights(i) for i in np.split(np.arange(36), [HELD_OUT]))
                result = unshade.run(method, without_truth(given))
                shadowed, plain = (
                    unshade.relight(result, lights=held.lights, shadows=s) for s in (True, False)
                )
                lit = truth.mask & (held.layers["shadow"][..., 0] < 0.5)
                miss = angle_deg(result.layers["normal"], truth.layers["normal"])[truth.mask]
                scores.append(
                    [psnr(shadowed, held, truth.mask), psnr(plain, held, lit), miss.mean()]
                )
            whole, where_lit, degrees = np.mean(scores, axis=0)
            print(
                f"{kind}, {method}: whole object {whole:.2f} dB, where the light reaches "
                f"{where_lit:.2f} dB, normals {degrees:.2f} degrees"
            )


def unknown(work: Path) -> None:
    """Twelve unknown lights on generated scenes, with an outline and without."""
    rows: dict[bool, list] = {False: [], True: []}
    for index in range(120):
        truth = random_scene(Random(UNSEEN_SEED + index), (72, 96), 12).to_sample()
        result = unshade.run("stereo-net", replace(without_truth(truth), lights=None))
        normal, true = result.layers["normal"][truth.mask], truth.layers["normal"][truth.mask]
        miss, inverted = (angle_deg(normal * sign, true).mean() for sign in (1, (-1, -1, 1)))
        warned = any("dents" in warning for warning in result.record["warnings"])
        rows[bool(truth.mask.all())].append((miss, inverted < miss, inverted < miss and not warned))
    for full, found in rows.items():
        miss, inverted, silent = np.array(found).T
        print(
            f"{'full frame' if full else 'with outline'}: {len(miss)} scenes, median "
            f"{np.median(miss):.2f} degrees, {inverted.sum():.0f} inside out, "
            f"{silent.sum():.0f} of them with no warning"
        )


def command(*arguments: object) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak gigabytes of one ``unshade run stereo-net``. Linux only."""
    program = Path(sys.executable).with_name("unshade")
    started = time.perf_counter()
    child = subprocess.Popen(
        [program, "run", "stereo-net", *map(str, arguments), "--overwrite"],
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("the command failed")
    return (
        time.perf_counter() - started,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * 1024 / 1e9,
    )


def diligent_speed(work: Path) -> None:
    """Best of three: the method, the Python call with reading and height, and the command."""
    root = Path(os.environ["UNSHADE_DATA"], "diligent")
    reports = [unshade.evaluate("stereo-net", root)["methods"]["stereo-net"] for _ in range(3)]
    for rows in zip(*(report["samples"] for report in reports), strict=True):
        folder, out = root / rows[0]["name"], work / "out"
        call = min(
            unshade.run("stereo-net", folder, out, overwrite=True).record["seconds"] for _ in rows
        )
        whole = min(command(folder, "--out", out)[0] for _ in rows)
        method = min(row["seconds"] for row in rows)
        print(f"{folder.name}: method {method:.2f} s, call {call:.2f} s, command {whole:.2f} s")


def large(work: Path) -> None:
    """24 16-bit sRGB PNGs of 4000 x 3000 with no mask, tiled from one rendered surface."""
    folder = work / "large"
    if not (folder / "lights.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        scenes = (random_scene(Random(UNSEEN_SEED + i), (300, 400), 24) for i in range(100))
        truth = next(scene for scene in scenes if scene.mask.all()).to_sample()
        images = truth.layers["images"]
        for index, image in enumerate(images * (0.25 / images.mean())):
            codes = np.tile(quantise(linear_to_srgb(image), 16), (10, 10, 1))
            write_image(folder / f"{index:02d}.png", codes, "srgb")
        np.savetxt(folder / "lights.txt", truth.lights.directions)
    seconds, busy, peak = command(folder, "--lights", folder / "lights.txt", "--out", work / "out")
    print(f"24 photos of 12 megapixels: {seconds:.0f} s, {busy:.0f} CPU seconds, {peak:.2f} GB")


if __name__ == "__main__":
    parts = {f.__name__.replace("_", "-"): f for f in (relighting, unknown, diligent_speed, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", unshade.UnshadeWarning)
    for name in arguments.parts:
        parts[name](arguments.work)
