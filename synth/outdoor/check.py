"""Whether an outdoor day's layers and record agree with one another."""

from datetime import datetime

import numpy as np

from ...core.arrays import angle_deg, dot
from ...core.sample import Sample
from ...core.sun import sun_directions

_RECORD = ("location", "times", "sun_directions", "sun_colours", "sky_colours", "sky")
_MOST_ANGLE_DEG = 0.05
_MOST_STRAY_SHARE = 0.1
"""Glass, leaves that let light through and bump maps all break the matte rules here and there."""


def check(sample: Sample) -> list[str]:
    record, layers, mask = sample.record, sample.layers, sample.mask
    if sample.camera is None or sample.lights is None or not all(k in record for k in _RECORD):
        return ["its record lacks the camera, the lights, the times or the place"]
    series = (record["times"], record["sky_colours"], sample.lights, layers["images"])
    if len(set(map(len, series))) > 1:
        return ["it does not have one time, one sun and one sky for each image"]
    suns = sun_directions(list(map(datetime.fromisoformat, record["times"])), record["location"])
    stated = (np.array(record["sun_directions"]), sample.lights.directions)
    wanted = (suns, sample.camera.vectors_to_camera(suns))
    if angle_deg(np.array(stated), np.array(wanted)).max() > _MOST_ANGLE_DEG:
        return ["its suns are not where its times and place put them"]
    if ((layers["sky_mask"][..., 0] > 0.5) == mask).any():
        return ["its sky mask is not the opposite of its mask"]
    if ((layers["depth"][..., 0] > 0) != mask).any():
        return ["its depth and its mask cover different pixels"]
    normals = layers["normal"][mask]
    if np.mean(np.abs(dot(normals, normals) - 1) > 2e-3) > _MOST_STRAY_SHARE:
        return ["its normals are not unit vectors"]

    facing = sample.lights.directions @ normals.T
    is_lit, bases = layers["shadow"][:, mask, 0] < 0.5, layers["sun_basis"][:, mask]
    if np.mean(facing[is_lit] < -0.1, dtype=float) > _MOST_STRAY_SHARE if is_lit.any() else False:
        return ["surfaces that face away from its sun are lit"]
    direct = (is_lit * facing)[..., None] * layers["albedo"][mask]
    if np.mean(bases < 0.9 * direct - 1e-3) > _MOST_STRAY_SHARE:
        return ["its sun basis is darker than its albedo, normals and shadows allow"]
    skylit = layers["images"][:, mask] - bases * sample.lights.intensities[:, None]
    expected = np.array(record["sky_colours"])[:, None] * layers["sky_basis"][mask]
    errors = skylit - expected
    if record["sky"] != "uniform":  # Only its total is that of a uniform sky.
        errors = errors.mean(axis=1)
    if np.abs(errors).mean() > 2e-3 * layers["images"][:, mask].mean():
        return ["its images are not the sum of its basis images under its sun and sky colours"]
    return []
