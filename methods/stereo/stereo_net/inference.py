"""Running the per-pixel and spatial stages over a picture of any size, a band of rows at a time."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ....core.arrays import Array
from ....core.brdf import Disney, shade_disney
from ....core.lights import Lights
from ....core.progress import report
from ....core.sample import Sample
from ..regions import bounding_box
from ..resampling import cropped_camera
from .material import decode
from .pixel_net import PixelEstimate, PixelNet
from .planes import dot, tangents
from .reading import observe, spread_order
from .spatial_net import FIELD_CHANNELS, HALO, Fields, SpatialNet, pack
from .workers import Map, workers

BAND_PIXELS = 400_000
TILE_PIXELS = 30_000
_CHUNK_PIXELS, _CHUNK_OBSERVATIONS = 2000, 200_000
_GPU_FACTOR = 16
_RESIDUAL_LIGHTS = 8
_HALF_CONFIDENCE = math.radians(10)
_CHANNELS = {
    "normal": 3,
    "albedo": 3,
    "roughness": 1,
    "specular": 1,
    "metallic": 1,
    "confidence": 1,
}


@dataclass(frozen=True)
class PixelStage:
    """The per-pixel network, set up for one capture."""

    net: PixelNet
    sample: Sample
    order: Tensor
    light: Tensor
    gain: Tensor
    brief: bool

    @classmethod
    def of(
        cls, net: PixelNet, sample: Sample, lights: Lights, brief: bool, most: int | None = None
    ) -> "PixelStage":
        device, order = next(net.parameters()).device, spread_order(lights.directions)[:most]
        light, gain = (
            torch.tensor(values[order].T[..., None], dtype=torch.float32, device=device)
            for values in (lights.directions, 1 / lights.intensities)
        )
        return cls(net, sample, torch.from_numpy(order), light, gain, brief)

    def chunks(self, count: int) -> list[slice]:
        size = min(_CHUNK_PIXELS, _CHUNK_OBSERVATIONS // len(self.sample.layers["images"]) + 1)
        size *= 1 if self.light.is_cpu else _GPU_FACTOR
        return [slice(start, start + size) for start in range(0, count, size)]

    def __call__(
        self, rows: Array, columns: Array, view: Tensor | None = None
    ) -> tuple[PixelEstimate, Tensor, Tensor]:
        """The estimate at these pixels, with the values and lights that it came from.

        Given each pixel's ``view`` vector, (3, P), directions are in the frame that looks along it.
        """
        value, clipped = (
            t.index_select(-2, self.order).to(self.light.device)
            for t in observe(self.sample.layers["images"], rows, columns)
        )
        value, light = value.mul_(self.gain), self.light
        if view is not None:
            light = torch.stack([dot(light, axis) for axis in (*tangents(view), view)])
        return self.net(value, light, clipped, self.brief), value, light


def _residual(found: PixelEstimate, value: Tensor, light: Tensor) -> Tensor:
    """The share of the first few photos that direct light on the found surface does not explain."""
    normal, seen = found.normals[-1].T, value[:, :_RESIDUAL_LIGHTS].mean(0).T
    material = decode(found.material, found.scale, found.colour)
    light = light[:, :_RESIDUAL_LIGHTS].permute(2, 1, 0).squeeze(0)
    shaded = shade_disney(material, normal, normal.new_tensor([0, 0, 1]).expand_as(normal), light)
    error = (shaded @ normal.new_full((3,), math.pi / 3) - seen).square().sum(1)
    return (error / (seen.square().sum(1) + 1e-12)).sqrt()


class _Solver:
    """Holds the per-pixel results of the rows in hand, so that none is computed twice."""

    def __init__(self, stage: PixelStage, spatial: SpatialNet, parallel: Map) -> None:
        self.stage, self.spatial, self.parallel = stage, spatial, parallel
        self.mask, self.device = stage.sample.mask, stage.light.device
        self.rows, self.columns = bounding_box(self.mask)
        self.layers = {
            name: np.zeros((*self.mask.shape, channels), np.float32)
            for name, channels in (_CHANNELS | {"residual": 1}).items()
        }

    def run(self) -> dict[str, Array]:
        first, last = self.rows.start, self.rows.stop
        width = self.columns.stop - self.columns.start
        band = max(2 * HALO, BAND_PIXELS // width)
        channels = FIELD_CHANNELS + self.spatial.from_state.out_features
        held = torch.empty(min(band + 2 * HALO, last - first), width, channels, device=self.device)
        start = stop = first
        for top in range(first, last, band):
            report("Solving", top - first, last - first)
            dropped = max(first, top - HALO) - start
            start += dropped
            held[: stop - start] = held[dropped : dropped + stop - start].clone()
            new, stop = stop, min(last, top + band + HALO)
            self._per_pixel(slice(new, stop), held[new - start : stop - start])
            kept = slice(top - start, min(last, top + band) - start)
            self._finish(held[: stop - start], kept, start)
        report("Solving", last - first, last - first)
        return self.layers

    def _view(self, rows: slice, columns: slice) -> Tensor | None:
        camera = self.stage.sample.camera
        if camera is None or not camera.is_perspective:
            return None
        view = cropped_camera(camera, rows, columns).view_directions()
        return torch.from_numpy(view).permute(2, 0, 1).float().to(self.device)

    def _per_pixel(self, rows: slice, held: Tensor) -> None:
        """Fill (rows, columns, channels) with the packed fields, then the embedded state."""
        inside = self.mask[rows, self.columns]
        held.zero_()
        down, across = np.nonzero(inside)
        view = self._view(rows, self.columns) if len(down) else None

        def solve(chunk: slice) -> None:
            here = down[chunk], across[chunk]
            there = here[0] + rows.start, here[1] + self.columns.start
            found, *seen = self.stage(*there, None if view is None else view[:, *here])
            held[here] = torch.cat(
                [pack(found, self.stage.brief).T, self.spatial.embed(found.state)], 1
            )
            self.layers["residual"][*there, 0] = _residual(found, *seen).cpu().numpy()

        self.parallel(solve, self.stage.chunks(len(down)))

    def _finish(self, held: Tensor, kept: slice, top: int) -> None:
        """Run the spatial stage on the held rows, which start at ``top``, and store those kept."""
        height, width, _ = held.shape
        most = TILE_PIXELS * (1 if held.is_cpu else _GPU_FACTOR)
        step = math.ceil(width / math.ceil(width / max(4 * HALO, most // height)))

        def solve(left: int) -> None:
            start, right = max(0, left - HALO), min(width, left + step)
            rows = slice(top + kept.start, top + kept.stop)
            columns = slice(self.columns.start + left, self.columns.start + right)
            if not self.mask[rows, columns].any():
                return
            tile = held[None, :, start : right + HALO]
            packed = tile[..., :FIELD_CHANNELS].permute(3, 0, 1, 2).contiguous()
            found = self.spatial(packed, tile[..., FIELD_CHANNELS:])
            packed, normal, code, log_error = (
                t[:, 0, kept, left - start : right - start].flatten(1) for t in (packed, *found)
            )
            if (view := self._view(rows, columns)) is not None:
                view = view.flatten(1)
                normal = dot(torch.stack([*tangents(view), view]), normal)
            for name, values in _layers(Fields.unpack(packed), normal, code, log_error).items():
                target = self.layers[name][rows, columns]
                target[...] = values.cpu().numpy().reshape(target.shape)

        self.parallel(solve, range(0, width, step))


def _layers(fields: Fields, normal: Tensor, code: Tensor, log_error: Tensor) -> dict[str, Tensor]:
    """Each layer's values, (P, C). A pixel that is black in every photo faces the camera."""
    material: Disney = decode(code, fields.log_scale[0].exp(), fields.colour)
    lit = fields.log_scale.T > -25
    layers = {
        "normal": torch.where(lit, normal.T, normal.new_tensor([0, 0, 1])),
        "albedo": material.base_colour * lit,
        "confidence": (-log_error.T.exp() / _HALF_CONFIDENCE).exp2() * lit,
    }
    for name in ("roughness", "specular", "metallic"):
        layers[name] = getattr(material, name).clamp_max(1)[:, None]
    return {name: values * fields.mask.T for name, values in layers.items()}


def solve_surface(stage: PixelStage, spatial: SpatialNet) -> dict[str, Array]:
    """The normal, the material, the confidence and the residual, as (H, W, C) layers."""
    with workers(stage.light.device) as parallel, torch.inference_mode():
        return _Solver(stage, spatial, parallel).run()
