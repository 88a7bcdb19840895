"""Time `unshade synth stereo` against one render a light in Cycles and in Mitsuba 3 (pip install
mitsuba), each with just enough samples to match our error. Times are CPU-seconds a sample.

Errors are against the converged Cycles render. For any image X and two independent renders A and B,
the mean of (X - A)(X - B) is X's squared error from that limit, however noisy A and B are.
"""

import argparse
import os
import resource
import sys
import tempfile
import time

import numpy as np

import unshade
from unshade.synth import cycles
from unshade.synth.kinds import KINDS
from unshade.synth.recipes import load_recipe
from unshade.synth.stereo import reference
from unshade.synth.stereo.scene import draw_scene

LIGHTS = 64
RUNGS = (1, 4, 16, 64, 256, 1024)


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime + time.process_time()


def cycles_loop(scene, bounces, light):
    """Returns render(samples, seed), which gives an image and its seconds."""
    reference.aim(reference.build(scene, bounces), scene.lights, light)

    def render(samples, seed):
        passes, seconds = timed(cycles.render_passes, ["Combined"], samples, seed)
        return passes["Combined"], seconds

    return render


def mitsuba_loop(scene, bounces, light):
    """Mitsuba cannot point-sample, so only the noise of its indirect light counts against it."""
    import drjit
    import mitsuba as mi

    mi.set_variant("scalar_rgb")
    drjit.set_thread_count(1)
    camera, shape, properties = scene.camera, scene.mesh, mi.Properties()
    colour = {"type": "rgb", "value": scene.material.parameters(shape.vertices[:1])[0, :3].tolist()}
    properties["bsdf"] = mi.load_dict({"type": "diffuse", "reflectance": colour})
    mesh = mi.Mesh("shape", len(shape.vertices), len(shape.faces), properties, True)
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"], buffers["faces"] = shape.vertices.ravel(), shape.faces.ravel()
    buffers.update()
    half = camera.pixel_size_m * camera.width / 2
    film = {"type": "hdrfilm", "width": camera.width, "height": camera.height}
    view = mi.ScalarTransform4f().look_at([0, 0, 0], [0, 0, -1], [0, 1, 0]).scale([half, half, 1])
    sensor = {"type": "orthographic", "to_world": view, "sampler": {"type": "ldsampler"}}
    sun = {"type": "directional", "direction": (-scene.lights.directions[light]).tolist()}
    loaded = mi.load_dict(
        {
            "type": "scene",
            "sensor": sensor | {"film": film | {"rfilter": {"type": "box"}}},
            "sun": sun | {"irradiance": np.pi},
            "shape": mesh,
        }
    )

    def trace(depth, samples, seed):
        integrator = mi.load_dict({"type": "path", "max_depth": depth})
        return np.array(mi.render(loaded, integrator=integrator, spp=max(4, samples), seed=seed))

    def render(samples, seed):
        image, seconds = timed(trace, bounces + 2, samples, seed)
        return image - trace(2, samples, seed), seconds

    return render


def climb(loop, scenes, bounces, rungs):
    """For one light of each scene: set-up seconds, and each rung's two renders and seconds."""
    for index, scene in enumerate(scenes):
        render, building = timed(loop, scene, bounces, index % LIGHTS)
        first = render(1, 0)[1]
        setup = building + max(0, first - render(1, 0)[1])
        pairs = [[render(samples, seed) for seed in (1, 2)] for samples in rungs]
        yield setup, [(a, b, (a_s + b_s) / 2) for (a, a_s), (b, b_s) in pairs]


def decibels(errors):
    return -10 * np.log10(np.mean(errors, axis=0))


def measure(preset, size, count, scored, most_samples):
    # Uniform matte paint is what all three renderers represent exactly.
    changes = {"size": size, "materials_per_shape": 1, "material": {"model": "lambert"}}
    kind = KINDS["stereo"]
    recipe = load_recipe(kind, preset, changes)
    scenes = [draw_scene(recipe, kind.step("plan")(recipe), 0, index) for index in range(scored)]
    with tempfile.TemporaryDirectory() as folder:
        before = children_seconds()
        unshade.synthesize("stereo", folder, preset, count=count, workers=1, **changes)
        ours = (children_seconds() - before) / count
        samples = unshade.open_dataset(folder)
        read = (samples[index] for index in range(scored))
        images = [(s.layers["images"][i % LIGHTS].copy(), s.mask) for i, s in enumerate(read)]

    rungs = [samples for samples in RUNGS if samples <= most_samples]
    ladders = {
        name: list(climb(loop, scenes, recipe.bounces, rungs))
        for name, loop in (("Cycles", cycles_loop), ("Mitsuba", mitsuba_loop))
    }
    errors, peaks = [], []
    for (image, mask), (_, ladder) in zip(images, ladders["Cycles"], strict=True):
        a, b, _ = ladder[-1]
        peaks.append(np.percentile((a + b)[mask] / 2, 99.9))
        errors.append(np.mean(((image - a) * (image - b))[mask]) / peaks[-1] ** 2)
    goal = decibels(errors)
    worst = decibels([max(errors)])
    yield f"{preset} {size}x{size}: {ours:.2f} s at {goal:.1f} dB (worst {worst:.1f})"

    for name, runs in ladders.items():
        quality = decibels(
            [
                [np.mean(np.square(a - b)[mask]) / 2 / peak**2 for a, b, _ in ladder]
                for (_, ladder), (_, mask), peak in zip(runs, images, peaks, strict=True)
            ]
        )
        times = np.mean(
            [[setup + LIGHTS * s for *_, s in ladder] for setup, ladder in runs], axis=0
        )
        needed = np.exp(np.interp(goal, quality, np.log(rungs)))
        seconds = np.interp(needed, rungs, times)
        outcome = f"{seconds:.1f} s at {needed:.0f} samples: {seconds / ours:.1f}x"
        short = f" or more, as it reaches only {quality[-1]:.1f} dB" if quality[-1] < goal else ""
        steps = ", ".join(
            f"{n}: {q:.1f} dB {t:.1f} s" for n, q, t in zip(rungs, quality, times, strict=True)
        )
        yield f"  {name}: {outcome}{short}  [{steps}]"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--count", type=int, default=20, help="Samples that we render")
    parser.add_argument("--scored", type=int, default=20, help="Those that the peers also render")
    parser.add_argument("--most-samples", type=int, default=64, help="Where the peers may stop")
    parser.add_argument("--presets", nargs="+", default=["blobby", "sculpture"])
    options = parser.parse_args()
    # Blender prints from C for every render.
    results = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    cycles.use_device("cpu", threads=1)
    for preset in options.presets:
        for line in measure(
            preset, options.size, options.count, options.scored, options.most_samples
        ):
            print(line, file=results)


if __name__ == "__main__":
    main()
