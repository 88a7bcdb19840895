"""The scenes that a lesson learns from: generated ones, and a data set's if one is given."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from ...core.dataset import Dataset, RenderedDataset
from ...core.errors import UnshadeError
from ...core.layouts import open_dataset
from .pixels import select
from .randomness import Random
from .scenes import SHAPE, Scene, random_scene

_HELD_SAMPLES = 320
_MOST_LIGHTS = 128
_SIDE = 128


@dataclass(frozen=True)
class TrainingData:
    """The data sets given to a run, divided by sample into two groups that share none."""

    training: Sequence[tuple[Dataset, str]] = ()
    validation: Sequence[tuple[Dataset, str]] = ()
    descriptions: Sequence[dict[str, Any]] = ()

    @classmethod
    def open(cls, paths: Sequence[Path], family: str) -> Self:
        """Our own sets keep their splits; any other gives its last tenth to validation."""
        training, validation, descriptions = [], [], []
        for path in paths:
            dataset = open_dataset(path)
            if dataset.family != family:
                raise UnshadeError(f"{path} is a {dataset.family} data set, not a {family} one")
            if not dataset:
                raise UnshadeError(f"{path} has no finished samples")
            description: dict[str, Any] = {"name": path.name, "samples": len(dataset)}
            names, held = dataset.names, []
            if isinstance(dataset, RenderedDataset):
                description |= {key: dataset.manifest[key] for key in ("seed", "recipe")}
                names, held = (RenderedDataset(path, s).names for s in ("train", "validation"))
            if not names:
                raise UnshadeError(f"{path} has no finished samples in its train split")
            if not held and len(names) > 1:
                cut = max(1, len(names) // 10)
                names, held = names[:-cut], names[-cut:]
            training += [(dataset, name) for name in names]
            validation += [(dataset, name) for name in held]
            descriptions.append(description)
        return cls(training, validation, descriptions)


class Supply:
    """An endless series of small scenes. With data sets, every other one is cut from them."""

    def __init__(
        self,
        seed: int,
        device: torch.device,
        data: TrainingData | None = None,
        validation_scenes: int = 96,
    ) -> None:
        self.seed, self.device, self.data = seed, device, data or TrainingData()
        self.validation = range(-1, -validation_scenes - 1, -1)
        """The indices of scenes that are the same for every seed, and never trained on."""
        self.breadth = 1 if device.type == "cpu" else 4
        """A factor on batch sizes: a GPU would idle on those that fit a processor's cache."""
        self._load = lru_cache(_HELD_SAMPLES)(_read)

    def scene(self, index: int, lights: int = 64, whole: bool = False) -> Scene:
        """A data set's scene keeps its lights, and is cropped like the others unless ``whole``."""
        training = index >= 0
        random = Random(hash((self.seed, index, 1) if training else (index - 1, 2)), self.device)
        samples = self.data.training if training else self.data.validation
        if index % 2 == 0 or not samples:
            return random_scene(random, lights=lights)
        scene = self._load(*samples[random.integer(0, len(samples) - 1)])
        return (scene if whole else crop(random, scene, SHAPE)).to(self.device)


def _read(dataset: Dataset, name: str) -> Scene:
    sample, where = dataset.read(name), f"sample {name} of {dataset.root}"
    if sample.lights is None or "normal" not in sample.layers or not sample.mask.any():
        raise UnshadeError(f"training needs lights, true normals and an object, unlike {where}")
    perspective = sample.camera is not None and sample.camera.is_perspective
    if sample.lights.positions_m is not None or len(sample.lights) < 3 or perspective:
        raise UnshadeError(
            f"training needs an orthographic view and three or more distant lights, unlike {where}"
        )
    random = Random(zlib.crc32(name.encode()))
    sample = sample.take_lights(random.permutation(len(sample.lights))[:_MOST_LIGHTS].numpy())
    scene = Scene.from_sample(sample)
    return crop(random, scene, (_SIDE, _SIDE)) if len(scene.normal) > _SIDE**2 else scene


def soften(random: Random, scene: Scene) -> Scene:
    """The scene through a lens that is often a little less than sharp."""
    spill = random.number(-0.12, 0.2)
    if spill <= 0:
        return scene
    picture = scene.picture(scene.value)
    for axis in (0, 1):
        flow = spill * picture.diff(dim=axis)
        picture.narrow(axis, 0, flow.shape[axis]).add_(flow)
        picture.narrow(axis, 1, flow.shape[axis]).sub_(flow)
    return scene._replace(value=picture[scene.mask].half())


def crop(random: Random, scene: Scene, shape: tuple[int, int]) -> Scene:
    """A window of at most ``shape`` around one of the object's pixels."""
    places = scene.mask.nonzero()
    centre = places[random.integer(0, len(places) - 1)].tolist()
    starts = [
        max(0, min(c - side // 2, full - side))
        for c, side, full in zip(centre, shape, scene.mask.shape, strict=True)
    ]
    window = tuple(slice(start, start + side) for start, side in zip(starts, shape, strict=True))
    index = scene.mask.flatten().cumsum(0).view(scene.mask.shape) - 1
    kept = index[window][scene.mask[window]]
    material = scene.material and select(scene.material, kept)
    return Scene(scene.mask[window], scene.value[kept], scene.light, scene.normal[kept], material)


def some_lights(random: Random, light: Tensor, count: int) -> Tensor:
    """Indices of ``count`` lights in random order, often only from those nearest the camera.

    Lights repeat if there are too few.
    """
    pool = len(light)
    if random.number() < 0.4:
        pool = random.integer(min(pool, max(count, pool // 3)), pool)
    nearest = light[:, 2].argsort(descending=True)[:pool]
    return nearest[random.permutation(max(pool, count))[:count] % pool]
