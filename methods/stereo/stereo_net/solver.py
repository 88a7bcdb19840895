"""stereo-net, from photos to a material."""

from dataclasses import replace
from typing import Any

from ....core.errors import UnshadeError, warn
from ....core.lights import Lights
from ....core.sample import Sample
from ...training.devices import choose_device
from ...training.weights import trained_modules
from ..observations import check_spread, distant_lights
from .inference import PixelStage, solve_surface
from .lighting import turned, unoriented_lights
from .network import STEREO_NET
from .orientation import orient
from .settings import StereoNetSettings

_MOST_LIGHTS = 5000
_BRIEF_ABOVE_PIXELS = 4_000_000
_ORIENTING_LIGHTS = 24
_SURE_MARGIN = 2.5


def solve(sample: Sample, settings: StereoNetSettings) -> Sample:
    """Lights that the sample lacks are estimated, and go on the result."""
    count, pixels = len(sample.layers["images"]), int(sample.mask.sum())
    if not 3 <= count <= _MOST_LIGHTS:
        cure = "shoot six or more" if count < 3 else "pick some with --num-lights"
        raise UnshadeError(f"stereo-net takes 3 to {_MOST_LIGHTS} photos, not {count}: {cure}")
    if not pixels:
        raise UnshadeError("the mask is empty")
    parts = ["pixel", "spatial", *(["lights"] if sample.lights is None else [])]
    nets = trained_modules(STEREO_NET, settings.weights, parts, choose_device(settings.device))

    if sample.lights is None:
        lights = _estimate_lights(nets, sample, settings.invert_relief)
    else:
        # Without the camera, since this method does allow for perspective.
        lights = distant_lights(replace(sample, camera=None))
        if not (lights.intensities > 0).all():
            raise UnshadeError("every light needs an intensity above 0 in each colour")
    brief = {"auto": pixels > _BRIEF_ABOVE_PIXELS, "full": False, "brief": True}[settings.effort]
    layers = solve_surface(PixelStage.of(nets["pixel"], sample, lights, brief), nets["spatial"])
    record = {"lights_estimated": sample.lights is None, "effort": "brief" if brief else "full"}
    return Sample(layers, lights=lights, record=record)


def _estimate_lights(nets: dict[str, Any], sample: Sample, invert: bool) -> Lights:
    lights = unoriented_lights(nets["lights"], sample)
    matrix, margin = orient(PixelStage.of(nets["pixel"], sample, lights, True, _ORIENTING_LIGHTS))
    if margin < _SURE_MARGIN and not invert:
        warn("the photos barely tell bumps from dents: if they are swapped, pass --invert-relief")
    lights = turned(lights, -matrix if invert else matrix)
    check_spread(lights.directions)
    return lights
