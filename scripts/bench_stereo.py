"""Measure the classical stereo methods and the integrators. Real data comes from UNSHADE_DATA."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

import unshade
from unshade.core.arrays import angle_deg, unit
from unshade.core.colour import linear_to_srgb, quantise
from unshade.core.lights import Lights, even_cap
from unshade.core.stack import Stack
from unshade.methods.stereo.capture.response import with_fitting_response
from unshade.methods.stereo.surface.height import depth_from_height

INTEGRATORS = ("frankot-chellappa", "horn-brooks", "bilateral")
LEDS = {
    "size": (160, 120),
    "lights": {
        "count": 12,
        "layout": "even",
        "cap_deg": 50,
        "distance_m": (0.3, 0.5),
        "falloff": (1, 3),
    },
    "camera": {"projection": "perspective", "distance_m": 0.6, "fov_deg": 25},
    "sensor": {"read_noise": 0.002},
}


def data(name):
    return Path(os.environ["UNSHADE_DATA"], name)


def timed(action, *arguments, **settings):
    started = time.perf_counter()
    return action(*arguments, **settings), time.perf_counter() - started


def scores(methods, dataset, **settings):
    for method, report in unshade.evaluate(methods, dataset, **settings)["methods"].items():
        errors = " ".join(f"{row['angular_error_deg']:5.2f}" for row in report["samples"])
        slowest = max(row["seconds"] for row in report["samples"])
        mean = report["mean"]["angular_error_deg"]
        print(f"{method:18} {errors}  mean {mean:5.2f}  slowest {slowest:.2f} s", settings or "")


def hills(height, width):
    y, x = np.indices((height, width), np.float32) / 90
    return unit(np.dstack([np.cos(x) * np.sin(y), -np.sin(x) * np.cos(y), 0 * x + 1.7]))


def diligent(_):
    scores("least-squares,l1,shape-from-shading", data("diligent"))
    scores("least-squares,semi-calibrated", data("diligent"), unknown_intensities=True)
    scores("uncalibrated", data("diligent"), unknown_lights=True)


def mirror_ball(_):
    for method in ("stereo", "least-squares", "l1", "semi-calibrated", "uncalibrated"):
        result = unshade.run(
            method, data("mirror-ball/gray"), mirror_ball=data("mirror-ball/chrome")
        )
        pixels = np.argwhere(result.mask)
        down, right = ((pixels - pixels.mean(axis=0)) / np.sqrt(len(pixels) / np.pi)).T
        sphere = np.column_stack([right, -down, np.sqrt(np.maximum(1 - right**2 - down**2, 0))])
        error = angle_deg(result.layers["normal"][result.mask], sphere).mean()
        print(f"{method:18} {error:5.2f}  read as {result.record['colour_space']}")


def near_light(scratch):
    for name, shape, material in (
        ("matte blobs", "blob", {"model": "lambert"}),
        ("matte sculptures", "sculpture", {"model": "lambert"}),
        ("Disney blobs", "blob", {"metal_share": 0}),
    ):
        print(name)
        unshade.synthesize(
            "stereo", scratch / name, count=8, shape={"kind": shape}, material=material, **LEDS
        )
        scores("least-squares,near-light", scratch / name)


def response(scratch):
    lights = {"count": 12, "cap_deg": (30, 70)}
    unshade.synthesize(
        "stereo", scratch, count=40, seed=2, shape={"kind": "sculpture"}, lights=lights
    )
    verdicts = defaultdict(list)
    for sample in unshade.open_dataset(scratch):
        photos, mask = sample.layers["images"], sample.mask
        photos = photos / np.quantile(photos[:, mask], 0.99)
        kind = "metal" if sample.layers["metallic"][mask].mean() > 0.5 else "other"
        for curve, lights in product(("srgb", "linear"), (sample.lights, None)):
            codes = quantise(linear_to_srgb(photos) if curve == "srgb" else photos, 8)
            given = replace(sample, lights=lights).with_layers(images=Stack(codes, "srgb"))
            found = with_fitting_response(given, None, False).layers["images"].response
            verdicts[kind, curve, "with lights" if lights else "without"].append(found == curve)
    for case, right in sorted(verdicts.items()):
        print(*case, f"{sum(right)} of {len(right)} recognised")


def integration(_):
    for name in ("cat", "harvest", "reading"):
        folder = data("integration") / name
        for integrator in INTEGRATORS:
            result, seconds = timed(unshade.height, folder, integrator=integrator)
            mask, truth = result.mask, np.load(folder / "depth_gt.npz")["depth_gt"]
            depth = depth_from_height(result.layers["height"][..., 0], mask, result.camera, 1)[mask]
            error = np.abs(depth * np.median(truth[mask] / depth) - truth[mask]).mean()
            print(f"{name:8} {integrator:18} {error:5.2f} mm  {seconds:.2f} s")
    disc = np.hypot(*(np.indices((2000, 2000)) - 1000)) < 1100
    large = unshade.Sample({"normal": hills(2000, 2000), "mask": np.float32(disc[..., None])})
    for integrator in INTEGRATORS:
        _, seconds = timed(unshade.height, large, integrator=integrator)
        print(f"4 MP     {integrator:18} {seconds:.1f} s")


def large(scratch):
    """The whole command, on 24 JPEG photos of 12 megapixels."""
    lights, normal = Lights.distant(even_cap(24, 55)), hills(3000, 4000)
    codes = quantise(linear_to_srgb(np.linspace(0, 1, 4096)[:, None] * (0.8, 0.6, 0.4)), 8)
    for index, direction in enumerate(lights.directions):
        shading = (np.maximum(normal @ direction, 0) * 4095).astype(np.int16)
        Image.fromarray(codes[shading]).save(scratch / f"{index}.jpg", quality=95)
    unshade.write_lights(scratch / "lights.json", lights)
    for method in ("least-squares", "l1"):
        command = [
            sys.executable,
            "-m",
            "unshade",
            "run",
            method,
            scratch,
            "--out",
            scratch / method,
        ]
        (_, _, usage), seconds = timed(os.wait4, subprocess.Popen(command).pid, 0)
        print(f"{method:18} {seconds:.0f} s  {usage.ru_maxrss / 2**20:.1f} GB")


def main():
    parts = {
        f.__name__: f for f in (diligent, mirror_ball, near_light, response, integration, large)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    warnings.simplefilter("ignore", unshade.UnshadeWarning)
    for name in parser.parse_args().parts:
        print(f"\n{name}")
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
