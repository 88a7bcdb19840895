"""Our data-set format: ``dataset.json``, and an OpenEXR file and a record for each sample."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array
from .errors import UnshadeError
from .exr import layer_channels, read_exr, write_exr
from .files import read_json, write_json
from .layers import CONVENTIONS, LAYERS
from .sample import Sample

FORMAT = "unshade-dataset"
FORMAT_VERSION = 1
MANIFEST = "dataset.json"
SPLITS = ("train", "validation", "test")
_HALF_MAX = float(np.finfo(np.float16).max)


class Dataset(Sequence[Sample]):
    """Samples of one family, read from disk when indexed."""

    def __init__(self, root: Path, family: str, names: Sequence[str]) -> None:
        self.root, self.family, self.names = root, family, list(names)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: int) -> Sample:  # type: ignore[override]
        return self.read(self.names[index])

    def read(self, name: str) -> Sample:
        raise NotImplementedError


class RenderedDataset(Dataset):
    """The finished samples of a folder in our format, or of one of its splits."""

    def __init__(self, root: Path, split: str | None = None) -> None:
        self.manifest = read_manifest(root)
        names = [sample_name(index) for index in sorted(finished_indices(root))]
        if split is not None:
            if split not in SPLITS:
                raise UnshadeError(f"a split is one of {', '.join(SPLITS)}, not {split!r}")
            cycle = self.manifest["split_cycle"]
            names = [name for name in names if cycle[int(name) % len(cycle)] == split]
        super().__init__(root, self.manifest["family"], names)

    def read(self, name: str) -> Sample:
        return read_sample(sample_path(self.root, int(name)))


def sample_name(index: int) -> str:
    return f"{index:06d}"


def sample_path(root: Path, index: int) -> Path:
    return root / "samples" / f"{sample_name(index)}.exr"


def finished_indices(root: Path) -> set[int]:
    """A sample is finished once its record, which is written last, stands beside its pixels."""
    stems: dict[str, set[int]] = defaultdict(set)
    for path in (root / "samples").glob("*"):
        if path.stem.isdecimal():
            stems[path.suffix].add(int(path.stem))
    return stems[".json"] & stems[".exr"]


def write_manifest(root: Path, layers: Iterable[str], **fields: Any) -> None:
    """``fields`` are the family, count, seed, split cycle, recipe, sources and versions."""
    write_json(
        root / MANIFEST,
        {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            **fields,
            "conventions": CONVENTIONS,
            "layers": {name: LAYERS[name].describe() for name in layers},
        },
    )


def read_manifest(root: Path) -> dict[str, Any]:
    path = root / MANIFEST
    manifest = read_json(path)
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise UnshadeError(f"{path} does not describe an Unshade data set")
    if (version := manifest.get("format_version")) != FORMAT_VERSION:
        raise UnshadeError(f"{path} has format version {version}: upgrade Unshade to read it")
    for key in ("family", "count", "seed", "split_cycle", "recipe", "layers"):
        if key not in manifest:
            raise UnshadeError(f"{path} is damaged: it has no {key}")
    return manifest


def write_sample(path: Path, sample: Sample, half_stacks: bool = False) -> None:
    """Write the pixels to ``path`` and the record beside them."""
    channels: dict[str, Array] = {}
    for name, layer in sample.layers.items():
        values = np.asarray(layer, np.float32)
        if not LAYERS[name].per_light:
            channels |= layer_channels(values, f"{name}.")
            continue
        if half_stacks:
            values = np.minimum(values, _HALF_MAX).astype(np.float16)
        for light, image in enumerate(values):
            channels |= layer_channels(image, f"{name}.{light:04d}.")
    write_exr(path, channels)
    description = {**sample.describe(), "crc32": zlib.crc32(path.read_bytes())}
    write_json(path.with_suffix(".json"), description)


def read_sample(path: Path) -> Sample:
    """Read the sample whose pixels are in ``path``, and refuse it if they have changed."""
    record_path = path.with_suffix(".json")
    description = read_json(record_path)
    try:
        if description.pop("crc32") != zlib.crc32(path.read_bytes()):
            raise UnshadeError(f"{path} is damaged: it does not match its record's checksum")
        return Sample.from_description(_join_planes(read_exr(path)), description)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UnshadeError(f"{record_path} is damaged: {error!r}") from None


def _join_planes(channels: dict[str, Array]) -> dict[str, Array]:
    planes: dict[str, list[Array]] = defaultdict(list)
    for name in sorted(channels, key=lambda name: (name[:-1], "RGBY".index(name[-1]))):
        planes[name.partition(".")[0]].append(channels[name])
    layers = {}
    for name, found in planes.items():
        depth = 3 if f"{name}.R" in channels or f"{name}.0000.R" in channels else 1
        stacked = np.array(found, np.float32).reshape(-1, depth, *found[0].shape)
        stacked = np.ascontiguousarray(np.moveaxis(stacked, 1, -1))
        layers[name] = stacked if LAYERS[name].per_light else stacked[0]
    return layers
