"""The catalogue entries of the stereo methods."""

from ..entry import Method
from .family import STEREO
from .method_settings import (
    L1Settings,
    NearLightSettings,
    SemiCalibratedSettings,
    ShadingSettings,
    UncalibratedSettings,
)
from .stereo_net.settings import StereoNetSettings

_OUTPUTS = ("normal", "albedo", "height", "residual")

METHODS = (
    Method(
        name="stereo-net",
        family=STEREO,
        summary="Our network: a whole material from known or unknown lights, shiny or matte",
        citation="Unshade's own; trained on points made as in Logothetis, Budvytis, Mecca and "
        "Cipolla, PX-NET: simple and efficient pixel-wise training of photometric stereo "
        "networks, 2021",
        solver="stereo.stereo_net.solver:solve",
        outputs=(*_OUTPUTS, "roughness", "specular", "metallic", "confidence"),
        settings=StereoNetSettings,
        trainer="stereo.stereo_net.curriculum:course",
    ),
    Method(
        name="least-squares",
        family=STEREO,
        summary="The Lambertian fit to all photos: fast, and exact on matte, unshadowed surfaces",
        citation="Woodham, Photometric method for determining surface orientation from multiple "
        "images, 1980",
        solver="stereo.least_squares:solve",
        outputs=_OUTPUTS,
    ),
    Method(
        name="l1",
        family=STEREO,
        summary="A Lambertian fit that sets shadows and highlights aside",
        citation="Ikehata, Wipf, Matsushita and Aizawa, Robust photometric stereo using sparse "
        "regression, 2012",
        solver="stereo.l1:solve",
        outputs=_OUTPUTS,
        settings=L1Settings,
    ),
    Method(
        name="semi-calibrated",
        family=STEREO,
        summary="Finds the lights' intensities and colours, and can correct rough directions",
        citation="Cho, Matsushita, Tai and Kweon, Photometric stereo under non-uniform light "
        "intensities and exposures, 2016",
        solver="stereo.semi_calibrated:solve",
        outputs=_OUTPUTS,
        settings=SemiCalibratedSettings,
    ),
    Method(
        name="uncalibrated",
        family=STEREO,
        summary="Finds the lights from the photos alone, for rounded and mostly matte objects",
        citation="Papadhimitri and Favaro, A closed-form, consistent and robust solution to "
        "uncalibrated photometric stereo via local diffuse reflectance maxima, 2014",
        solver="stereo.uncalibrated:solve",
        outputs=_OUTPUTS,
        settings=UncalibratedSettings,
    ),
    Method(
        name="near-light",
        family=STEREO,
        summary="For LEDs close to the object: uses their positions and beams, and gives depth",
        citation="Quéau, Durix, Wu, Cremers, Lauze and Durou, LED-based photometric stereo: "
        "modeling, calibration and numerical solution, 2018",
        solver="stereo.near_light:solve",
        outputs=(*_OUTPUTS, "depth"),
        settings=NearLightSettings,
    ),
    Method(
        name="shape-from-shading",
        family=STEREO,
        summary="A rough shape from one photo of a matte object of one colour",
        citation="Worthington and Hancock, New constraints on data-closeness and needle map "
        "consistency for shape-from-shading, 1999",
        solver="stereo.shape_from_shading:solve",
        outputs=_OUTPUTS,
        settings=ShadingSettings,
    ),
)
