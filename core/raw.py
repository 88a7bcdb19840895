"""Camera RAW files, through the optional rawpy package."""

from pathlib import Path

from .arrays import Array
from .errors import UnshadeError

RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".iiq"),
    *(".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"),
)


def develop(path: Path, most_pixels: int) -> Array:
    """(H, W, 3) linear 16-bit codes with sRGB primaries, developed alike whatever they show."""
    try:
        import rawpy
    except ImportError:
        raise UnshadeError(f"{path.name} is camera RAW: pip install 'unshade[raw]'") from None
    try:
        with path.open("rb") as file, rawpy.imread(file) as raw:
            if raw.sizes.width * raw.sizes.height > most_pixels:
                raise UnshadeError(f"{path} is over the limit of {most_pixels // 10**6} megapixels")
            # Each automatic step would scale one photo of a series against the others.
            return raw.postprocess(
                gamma=(1, 1),
                output_bps=16,
                no_auto_bright=True,
                adjust_maximum_thr=0,
                use_camera_wb=False,
                use_auto_wb=False,
            )
    except rawpy.LibRawError as error:
        raise UnshadeError(f"{path} is not a readable RAW file: {type(error).__name__}") from None
