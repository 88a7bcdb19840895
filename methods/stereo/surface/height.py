"""The height layer, and the points in space that it stands for."""

import numpy as np

from ....core.arrays import Array
from ....core.camera import Camera
from ..family import Integrator
from ..regions import bounding_box, label_regions
from ..resampling import cropped_camera
from .integration import bilateral, frankot_chellappa, horn_brooks, slopes_of


def integrate(
    normal: Array,
    mask: Array,
    camera: Camera | None = None,
    integrator: Integrator = "horn-brooks",
    sharpness: float = 2.0,
) -> Array:
    """(H, W) height towards the camera in pixel widths, zero at each region's farthest point.

    Under perspective, the unit is the width of a pixel at the surface's mean depth.
    """
    box = bounding_box(mask)
    inside = mask[box]
    slopes = slopes_of(normal[box], camera and cropped_camera(camera, *box))
    if integrator == "bilateral":
        rise = bilateral(slopes, inside, sharpness)
    else:
        rise = (horn_brooks if integrator == "horn-brooks" else frankot_chellappa)(slopes, inside)
    del slopes
    rise = _grounded(rise, inside)
    if camera is not None and camera.focal_px is not None:
        nearness = -np.expm1(rise / -camera.focal_px[0])
        rise = nearness * float(camera.focal_px[0] / (1 - nearness[inside].mean(dtype=np.float64)))
    height = np.zeros(mask.shape, np.float32)
    height[box] = rise
    return height


def pixel_size_at(camera: Camera, distance: float) -> float:
    return distance / camera.focal_px[0] if camera.focal_px else camera.pixel_size_m


def depth_from_height(height: Array, mask: Array, camera: Camera, distance: float) -> Array:
    """(H, W) planar depth for a surface whose mean depth is ``distance``."""
    relief = height - float(height[mask].mean(dtype=np.float64))
    return distance - relief * pixel_size_at(camera, distance)


def _grounded(rise: Array, mask: Array) -> Array:
    """Normals do not say how separate regions lie in depth, so each stands on zero."""
    if mask.all():
        return rise - rise.min()
    labels, count = label_regions(mask)
    lowest = np.full(count + 1, np.inf, np.float32)
    np.minimum.at(lowest, labels.ravel(), rise.ravel())
    return (rise - lowest[labels]) * mask
