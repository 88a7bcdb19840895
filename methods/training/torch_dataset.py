"""Our data sets, for torch's data loaders."""

from os import PathLike

import numpy as np
import torch

from ...core.layouts import open_dataset


class TorchDataset(torch.utils.data.Dataset[dict[str, torch.Tensor]]):
    """Each item maps layer names to float32 tensors, channels first.

    Layers are (C, H, W), or (N, C, H, W) when there is one for each light. Every field of the
    lights is there too, as ``light_directions``, ``light_intensities`` and so on.
    """

    def __init__(self, path: str | PathLike[str], split: str | None = None) -> None:
        self.samples = open_dataset(path, split)

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        sample = self.samples[index]
        arrays = {name: np.moveaxis(np.asarray(v), -1, -3) for name, v in sample.layers.items()}
        if sample.lights:
            arrays |= {f"light_{k}": v for k, v in vars(sample.lights).items() if v is not None}
        return {name: torch.from_numpy(np.ascontiguousarray(v)) for name, v in arrays.items()}
