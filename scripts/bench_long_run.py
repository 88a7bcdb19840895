"""Watch one render process's memory and CPU time over a long run of small samples."""

import argparse
import tempfile

import numpy as np
import psutil

import unshade
from unshade.core.progress import listening


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--quality", default="fast")
    options = parser.parse_args()
    readings = []

    def read(label, done, total):
        if done < total:
            (worker,) = psutil.Process().children()
            readings.append((worker.memory_info().rss / 1e6, sum(worker.cpu_times()[:2])))

    with tempfile.TemporaryDirectory() as folder:
        small = {"size": (32, 24), "lights": {"count": 8}, "samples": 1, "workers": 1}
        with listening(read):
            unshade.synthesize("stereo", folder, **vars(options), **small)
        for number, part in enumerate(np.array_split(np.array(readings), 5), 1):
            seconds = np.diff(part[:, 1]).mean()
            print(f"fifth {number}: {part[:, 0].mean():.0f} MB, {seconds * 1000:.0f} ms a sample")
        print("problems found by check:", unshade.check(folder).problems)


if __name__ == "__main__":
    main()
