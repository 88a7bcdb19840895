"""Weights files: safetensors that say what they are and how they were made."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from ...core.errors import UnshadeError
from ...core.files import atomic

FORMAT = "unshade-weights-1"
_SHIPPED = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True)
class Network:
    """A learned method's modules. Each part is trained, stored and loaded on its own."""

    method: str
    parts: Mapping[str, Callable[..., nn.Module]]
    architecture: Mapping[str, Mapping[str, Any]]
    """Each part's arguments when training starts from nothing."""

    @property
    def shipped(self) -> Path:
        return _SHIPPED / f"{self.method}.safetensors"


@dataclass
class Part:
    module: nn.Module
    architecture: Mapping[str, Any]
    history: list[dict[str, Any]] = field(default_factory=list)
    """A record of each phase of training it has had, oldest first."""


def fresh_part(network: Network, name: str, seed: int) -> Part:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return Part(network.parts[name](**network.architecture[name]), network.architecture[name])


def write_weights(path: Path, network: Network, parts: Mapping[str, Part]) -> None:
    """Store trained parts in half precision."""
    tensors = {
        f"{name}.{key}": (value.half() if value.is_floating_point() else value).cpu().contiguous()
        for name, part in parts.items()
        for key, value in part.module.state_dict().items()
    }
    metadata = {
        "format": FORMAT,
        "method": network.method,
        "architecture": json.dumps({name: part.architecture for name, part in parts.items()}),
        "training": json.dumps({name: part.history for name, part in parts.items()}),
    }
    with atomic(path) as scratch:
        scratch.write_bytes(save(tensors, metadata))


def read_weights(path: Path, network: Network) -> dict[str, Part]:
    """The trained parts that a file holds, on the CPU."""
    if not path.is_file():
        raise UnshadeError(f"there is no weights file {path}")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except SafetensorError:
        raise UnshadeError(f"{path} is not a safetensors file, or is cut short") from None
    if metadata.get("format") != FORMAT:
        raise UnshadeError(f"{path} is not a weights.safetensors that unshade train wrote")
    if (method := metadata.get("method")) != network.method:
        raise UnshadeError(f"{path} holds weights for {method}, not for {network.method}")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise UnshadeError(f"{path} is damaged: some weights are not finite numbers")
    try:
        history = json.loads(metadata["training"])
        return {
            name: Part(_build(network, name, arguments, tensors), arguments, history[name])
            for name, arguments in json.loads(metadata["architecture"]).items()
            if history[name]
        }
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise UnshadeError(f"{path} does not fit this version of {network.method}") from None


def _build(
    network: Network, name: str, arguments: Mapping[str, Any], tensors: Mapping[str, torch.Tensor]
) -> nn.Module:
    with torch.random.fork_rng([]):
        module = network.parts[name](**arguments)
    prefix = f"{name}."
    module.load_state_dict(
        {k[len(prefix) :]: v for k, v in tensors.items() if k.startswith(prefix)}
    )
    return module.eval()


def trained_modules(
    network: Network, path: Path | None, names: Iterable[str], device: torch.device
) -> dict[str, Any]:
    """Parts ready to run, from ``path`` or the shipped file. An untrained one is refused."""
    path = path or network.shipped
    parts, names = read_weights(path, network), list(names)
    if missing := [name for name in names if name not in parts]:
        raise UnshadeError(
            f"{path} has no trained {' or '.join(missing)} part: "
            f"finish it with unshade train {network.method} --weights"
        )
    return {name: parts[name].module.to(device) for name in names}
