"""Where a network runs, and in what precision."""

import platform
import time
from contextlib import AbstractContextManager, nullcontext

import torch

from ...core.errors import UnshadeError


def choose_device(name: str = "auto") -> torch.device:
    """CUDA, else Apple's GPU, else the CPU; or the device named, if this machine has it."""
    present = ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    present = present * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    present.append("cpu")
    name = name.strip().lower()
    if name != "auto" and name not in present:
        raise UnshadeError(
            f"there is no device {name!r} here; choose from auto, {', '.join(present)}"
        )
    return torch.device(present[0] if name == "auto" else name)


def prefers_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is clearly faster. A CPU is timed: one without it emulates it, slowly."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and _product_time(torch.bfloat16) < _product_time(torch.float32) / 2


def full_precision(device: torch.device) -> AbstractContextManager:
    """For making data and solving equations inside a step that otherwise runs in bfloat16."""
    return nullcontext() if device.type == "mps" else torch.autocast(device.type, enabled=False)


def _product_time(dtype: torch.dtype) -> float:
    matrix = torch.ones(256, 256, dtype=dtype)
    times = []
    for _ in range(4):
        start = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - start)
    return min(times)


def describe_hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return f"Apple GPU ({platform.machine()})"
    capability = torch.backends.cpu.get_cpu_capability()
    return f"{platform.machine()} CPU ({capability}), {torch.get_num_threads()} thread(s)"
