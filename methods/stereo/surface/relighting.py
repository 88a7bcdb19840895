"""A solved capture under new lights: matte or glossy shading, with shadows cast by the height."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.arrays import Array
from ....core.errors import UnshadeError
from ....core.lights import Lights
from ....core.sample import Sample
from .height import depth_from_height

# Height is noisy, so a shadow begins this many pixels below the grazing ray, and then fades in.
_SHADOW_BIAS_PX, _SHADOW_FADE_PX = 0.5, 1.5
_NOWHERE = -1e9


@dataclass(frozen=True, eq=False)
class Relit:
    """Reads like an (N, H, W, 3) array, and shades only the pictures that are indexed."""

    result: Sample
    lights: Lights
    fill: float = 0.0
    shadows: bool = True

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.result.shape, 3)

    def __len__(self) -> int:
        return len(self.lights)

    def __getitem__(self, index: Any) -> Array:
        first, *rest = index if isinstance(index, tuple) else (index,)
        if first is Ellipsis:
            return self[:][index]
        chosen = np.arange(len(self))[first]
        if chosen.ndim == 0:
            return self._shade(self.lights.take(chosen[None]))[tuple(rest)]
        return np.array([self[(number, *rest)] for number in chosen])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self[:].astype(dtype or "float32", copy=False)

    def _shade(self, light: Lights) -> Array:
        layers, mask = self.result.layers, self.result.mask
        if light.positions_m is None:
            directions = light.directions
            shading = layers["normal"] @ directions[0]
        else:
            directions, factor = light.arriving_at(_points_m(self.result).reshape(-1, 3))
            shading = np.einsum("pi,pi->p", directions[:, 0], layers["normal"].reshape(-1, 3))
            shading = (shading * factor[:, 0]).reshape(mask.shape)
        shading = np.maximum(shading, 0)
        if self.shadows and "height" in layers:
            shading *= visibility(layers["height"][..., 0], mask, light.directions[0])
        albedo = seen = layers.get("albedo", 1)
        if "roughness" in layers:
            from .gloss import reflectance  # Only a whole material is worth loading torch for.

            seen = reflectance(self.result, directions)
        direct = seen * shading[..., None] * light.intensities[0]
        return (direct + albedo * self.fill * mask[..., None]).astype(np.float32)


def visibility(height: Array, mask: Array, direction: Array) -> Array:
    """1 where a distant light reaches a height field, found by sweeping away from the light."""
    right, up, towards = map(float, direction)
    if max(abs(right), abs(up)) < 1e-6:
        return np.ones_like(height)
    if abs(right) > abs(up):
        return visibility(height.T, mask.T, np.array([-up, -right, towards])).T
    if up < 0:
        return visibility(height[::-1], mask[::-1], np.array([right, -up, towards]))[::-1]
    ground = np.where(mask, height, _NOWHERE)
    columns = np.arange(height.shape[1])
    shadow_top = np.full(height.shape[1], _NOWHERE)
    lit = np.empty(height.shape, np.float32)
    for row, line in enumerate(ground):
        # Moving by whole columns keeps a shadow's sides sharp however long it is.
        shift = round(row * right / up) - round((row - 1) * right / up)
        shadow_top = np.interp(columns + shift, columns, shadow_top, _NOWHERE, _NOWHERE)
        shadow_top -= towards / up
        sideways = np.abs(np.diff(line, append=line[-1:])) if right else 0
        lit[row] = (line + np.minimum(sideways, 8) - shadow_top + _SHADOW_BIAS_PX) / _SHADOW_FADE_PX
        np.maximum(shadow_top, line, out=shadow_top)
    return np.clip(lit + 1, 0, 1)


def _points_m(result: Sample) -> Array:
    camera, distance = result.camera, result.record.get("distance_m")
    if camera is not None and "depth" in result.layers:
        return camera.points(np.where(result.mask[..., None], result.layers["depth"], 1))
    if camera is None or not distance or "height" not in result.layers:
        raise UnshadeError("near lights need a result that was solved with --fov and --distance")
    depth = depth_from_height(result.layers["height"][..., 0], result.mask, camera, distance)
    return camera.points(depth[..., None])
