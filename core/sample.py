"""The one kind of data: renderers write it, readers produce it, methods take and return it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .arrays import Array
from .camera import Camera
from .layers import LAYERS, file_stems
from .lights import Lights
from .settings import to_plain


@dataclass(frozen=True, eq=False)
class Sample:
    """Named layers and what is known about them.

    A layer is linear float32, height x width x channels, top row first. Per-light layers have a
    leading light axis, and photos read from files come as a ``Stack``, which indexes the same way.
    """

    layers: Mapping[str, Any]
    camera: Camera | None = None
    lights: Lights | None = None
    record: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_description(cls, layers: Mapping[str, Any], description: Mapping[str, Any]) -> Self:
        record = dict(description)
        camera, lights = record.pop("camera", None), record.pop("lights", None)
        return cls(
            layers,
            camera and Camera.from_record(camera),
            lights and Lights.from_record(lights),
            record,
        )

    def describe(self) -> dict[str, Any]:
        """Everything but the pixels, as plain values."""
        known = {"camera": self.camera, "lights": self.lights}
        return to_plain({**self.record, **{k: v for k, v in known.items() if v is not None}})

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        return next(iter(self.layers.values())).shape[-3:-1]

    @property
    def mask(self) -> Array:
        """(H, W) booleans; all true when there is no mask layer."""
        if "mask" not in self.layers:
            return np.ones(self.shape, bool)
        return self.layers["mask"][..., 0] > 0.5

    def pictures(self, name: str) -> dict[str, Array]:
        """A layer's (H, W, C) images by file stem: one, or one for each light."""
        layer = self.layers[name]
        if LAYERS[name].per_light:
            return dict(zip(file_stems(name, len(layer)), layer, strict=True))
        return {name: layer}

    def with_layers(self, **layers: Any) -> Self:
        return replace(self, layers={**self.layers, **layers})

    def take_lights(self, indices: Array) -> Self:
        """The same sample under some of its lights."""
        layers = {
            name: layer.take(indices, axis=0) if LAYERS[name].per_light else layer
            for name, layer in self.layers.items()
        }
        return replace(self, layers=layers, lights=self.lights and self.lights.take(indices))
