"""The catalogue entries of the stereo methods."""

from ..entry import Method
from .family import STEREO

METHODS = (
    Method(
        name="least-squares",
        family=STEREO,
        summary="The Lambertian fit to all photos: fast, and exact on matte, unshadowed surfaces",
        citation="Woodham, Photometric method for determining surface orientation from multiple "
        "images, 1980",
        solver="stereo.least_squares:solve",
        outputs=("normal", "albedo", "residual"),
    ),
)
