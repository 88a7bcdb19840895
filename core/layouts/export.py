"""Writing stereo samples in the layouts that published loaders expect."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from scipy.io import savemat
from scipy.ndimage import binary_erosion

from ..arrays import Array
from ..colour import quantise
from ..errors import UnshadeError, warn
from ..files import write_text
from ..images import write_image
from ..lights import Lights
from ..sample import Sample
from . import diligent

Samples = Iterable[tuple[str, Sample]]
_WHITE_PERCENTILE = 99.9
_CYCLESPS_FEWEST_LIGHTS = 50


def write_diligent(samples: Samples, root: Path) -> None:
    """One object folder a sample. The exposure that fits 16 bits goes into the intensities."""
    objects, names = [], []
    for name, sample in samples:
        folder, lights = root / f"{name.removesuffix('PNG')}PNG", _distant(sample)
        images = np.asarray(sample.layers["images"])
        gain = _gain(images, sample.mask)
        names = [f"{index + 1:03d}.png" for index in range(len(images))]
        for file, image in zip(names, images, strict=True):
            write_image(folder / file, quantise(image * gain, 16))
        _write_lines(folder / diligent.NAMES, names)
        _write_lines(folder / diligent.DIRECTIONS, map(_numbers, lights.directions))
        _write_lines(folder / diligent.INTENSITIES, map(_numbers, lights.intensities * gain))
        mask, normal = sample.mask[..., None], sample.layers["normal"]
        write_image(folder / diligent.MASK, quantise(mask.repeat(3, axis=2), 8))
        write_image(folder / "Normal_gt.png", quantise((normal + 1) / 2 * mask, 8))
        savemat(folder / diligent.TRUE_NORMALS, {"Normal_gt": normal.astype(float)})
        write_text(folder / "normal.txt", "\n".join(f"{value:.6f}" for value in normal.flat))
        objects.append(folder.name)
    # PS-FCN's and SDPS-Net's loaders look for these lists beside the objects.
    _write_lines(root / "objects.txt", objects)
    _write_lines(root / diligent.NAMES, names)
    _write_lines(root / "names.txt", names)


def write_ps_fcn(samples: Samples, root: Path) -> None:
    """The layout of the Blobby and Sculpture sets: 8 bits, unit lights, no mask file."""
    lists: dict[str, list[str]] = {"train": [], "validation": [], "test": []}
    for name, sample in samples:
        shape, material = f"shape{_group(name, sample)}", f"material{name}"
        folder, rows = root / "Images" / shape / material, []
        # The loader takes mid grey for background; rounding alone would give 128.
        normal = np.where(
            sample.mask[..., None], quantise((sample.layers["normal"] + 1) / 2, 8), 127
        )
        write_image(folder.parent / f"{shape}_normal.png", normal.astype(np.uint8))
        directions = _distant(sample).directions
        for index, image in enumerate(_under_unit_lights(sample)):
            write_image(folder / f"{index:04d}.png", quantise(image, 8))
            rows.append(f"{index:04d}.png {_numbers(directions[index])}")
        _write_lines(folder / f"{shape}_{material}.txt", rows)
        lists[sample.record.get("split", "train")].append(f"{shape}/{material}")
    for stem, entries in zip(("train", "val", "test"), lists.values(), strict=True):
        _write_lines(root / f"{stem}_mtrl.txt", entries)


def write_cyclesps(samples: Samples, root: Path) -> None:
    """Samples that share a shape become one object's diffuse, specular and metallic images."""
    finishes: dict[str, set[str]] = defaultdict(set)
    for name, sample in samples:
        finish = sample.record.get("material", {}).get("finish")
        finish = finish if finish in ("diffuse", "metallic") else "specular"
        shape = f"object{_group(name, sample)}"
        shape = f"{shape}_{name}" if finish in finishes[shape] else shape
        finishes[shape].add(finish)
        folder = root / ("PRPS_Diffuse" if finish == "diffuse" else "PRPS") / shape
        images = _under_unit_lights(sample)
        gain = _gain(images, sample.mask)
        for index, image in enumerate(images):
            path = folder / f"images_{finish}" / f"{index:05d}.tif"
            write_image(path, quantise(_squared(image) * gain, 16))
        write_image(
            folder / "gt_normal.tif", quantise((_squared(sample.layers["normal"]) + 1) / 2, 16)
        )
        interior = binary_erosion(sample.mask, border_value=1)
        for file, region in (("inboundary", interior), ("onboundary", sample.mask & ~interior)):
            write_image(folder / f"{file}.png", quantise(_squared(region[..., None]), 8))
        _write_lines(folder / "light.txt", map(_numbers, _distant(sample).directions))
        if len(images) < _CYCLESPS_FEWEST_LIGHTS:
            warn(f"CNN-PS's training script needs {_CYCLESPS_FEWEST_LIGHTS} lights or more")
    if len(finishes) % 3 or any(len(found) < 3 for found in finishes.values()):
        warn(
            "CNN-PS's training script needs objects in threes, each in all three finishes: "
            "use the cyclesps preset with a count that 9 divides"
        )


WRITERS: dict[str, Callable[[Samples, Path], None]] = {
    "diligent": write_diligent,
    "ps-fcn": write_ps_fcn,
    "cyclesps": write_cyclesps,
}


def _distant(sample: Sample) -> Lights:
    """The lights as seen from the object's middle, which is all that these layouts can hold."""
    lights = sample.lights
    if lights is None or "normal" not in sample.layers:
        raise UnshadeError("only samples with lights and true normals can be exported")
    if lights.positions_m is None:
        return lights
    warn("these layouts hold no light positions, so near lights are written as distant ones")
    assert sample.camera
    middle = sample.camera.points(sample.layers["depth"])[sample.mask].mean(axis=0)
    directions, strength = lights.arriving_at(middle[None])
    return Lights.distant(directions[0], lights.intensities * strength.T)


def _under_unit_lights(sample: Sample) -> Array:
    return np.asarray(sample.layers["images"]) / _distant(sample).intensities[:, None, None]


def _gain(images: Array, mask: Array) -> float:
    """The exposure at which only the very brightest highlights clip."""
    return 1 / max(1.0, float(np.percentile(images[:, mask], _WHITE_PERCENTILE)))


def _group(name: str, sample: Sample) -> str:
    group = sample.record.get("shape", {}).get("group")
    return name if group is None else f"{group:06d}"


def _squared(image: Array) -> Array:
    side = max(image.shape[:2])
    return np.pad(image, [(0, side - image.shape[0]), (0, side - image.shape[1]), (0, 0)])


def _numbers(values: Array) -> str:
    return " ".join(f"{value:.6f}" for value in values)


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))
