"""Measure sun-sky on rendered days whose seeds played no part in making it, and time it.

The sets are rendered into the folder on the first run, which takes about ten CPU-minutes.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

import numpy as np
from PIL import Image

import unshade
from unshade.methods.outdoor.webcam import Webcam

SETS = {
    "uniform": {"count": 12, "seed": 101, "size": (192, 128)},
    "webcam": {"count": 8, "seed": 102, "size": (480, 320), "samples": 4},
    "webcam-small": {"count": 8, "seed": 102, "size": (240, 160), "samples": 4},
}
TRIALS = (
    ("uniform", {}),
    ("uniform", {"shadows": "none"}),
    ("uniform", {"num_photos": 6}),
    ("uniform", {"margin": 1}),
    ("uniform", {"known_depth": True}),
    ("webcam", {"webcam": True}),
    ("webcam-small", {"webcam": True}),
)
SIZES = ((480, 320), (1224, 816), (2448, 1632))


def accuracy(folder):
    for name, settings in TRIALS:
        report = unshade.evaluate("sun-sky", folder / name, **settings)["methods"]["sun-sky"]
        # A winter's day can be too short to leave any time an hour from every photo.
        days = [day for day in report["samples"] if "error" not in day]
        equinoxes = [day for day in days if int(day["name"]) % 4 == 0]
        print(f"{name} {settings}: {len(days)} days", *(day["error"] for day in report["failed"]))
        for metric in list(days[0])[1:]:
            values = [day[metric] for day in days]
            print(
                f"  {metric:24} mean {fmean(values):5.2f}, from {min(values):5.2f} to "
                f"{max(values):5.2f}, equinoxes {fmean(day[metric] for day in equinoxes):5.2f}"
            )


def write_photos(day, size, folder, top):
    """Four webcam frames from a row downwards, enlarged: time depends on pixels, not detail."""
    times = day.record["times"]
    chosen = np.linspace(0, len(times) - 1, 4).round().astype(int)
    frames = Webcam(day, (0, 0)).jpegs(chosen, np.random.default_rng(0))
    for index, frame in zip(chosen, frames, strict=True):
        picture = Image.open(io.BytesIO(frame))
        picture.resize(size, box=(0, top, *picture.size)).save(folder / f"{index}.jpg", quality=90)
    (folder / "times.csv").write_text("".join(f"{i}.jpg,{times[i]}\n" for i in chosen))


def timed(function, *arguments, **settings):
    started = time.perf_counter()
    return function(*arguments, **settings), time.perf_counter() - started


def speed(folder):
    day = unshade.open_dataset(folder / "webcam")[0]
    location, skyless = day.record["location"], int(day.mask.all(axis=1).argmax())
    for size, top in [*((size, 0) for size in SIZES), (SIZES[1], skyless)]:
        with tempfile.TemporaryDirectory() as scratch:
            write_photos(day, size, Path(scratch), top)
            result, solving = timed(unshade.run, "sun-sky", scratch, location=location)
            relighter = unshade.open_day(result)
            each = median(timed(relighter.at, when)[1] for when in day.record["times"])
            line = (
                f"{size}{' no sky' * bool(top)}: {solving:.1f} s, then {each * 1e3:.0f} ms a time"
            )
            if size == SIZES[1] and not top:
                flags = ["--location", "{},{}".format(*location), "--out", f"{scratch}/out"]
                command = [sys.executable, "-m", "unshade", "run", "sun-sky", scratch, *flags]
                seconds = timed(subprocess.run, command, check=True, capture_output=True)[1]
                line += f"; the command, with start-up and every layer written, {seconds:.1f} s"
            print(line)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where the sets are kept")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    arguments = parser.parse_args()
    for name, recipe in SETS.items():
        preset = name.removesuffix("-small")
        unshade.synthesize("outdoor", arguments.folder / name, preset, **recipe)
    for measure in (accuracy, speed):
        if arguments.only in (None, measure.__name__):
            measure(arguments.folder)


if __name__ == "__main__":
    main()
