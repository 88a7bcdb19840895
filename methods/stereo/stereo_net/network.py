"""The three parts of stereo-net, and their sizes."""

from ...training.weights import Network
from .light_net import LightNet
from .pixel_net import PixelNet
from .spatial_net import SpatialNet

STEREO_NET = Network(
    method="stereo-net",
    parts={"pixel": PixelNet, "spatial": SpatialNet, "lights": LightNet},
    architecture={
        "pixel": {"hidden": 40, "pooled": 64, "width": 96, "refinements": 4},
        "spatial": {"state": 96, "width": 32},
        "lights": {"hidden": 32, "width": 48, "rounds": 4},
    },
)
