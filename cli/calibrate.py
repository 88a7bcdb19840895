"""``unshade calibrate``"""

from ..methods.stereo.family import CaptureSettings
from .flags import Parser


def main(arguments: list[str]) -> None:
    parser = Parser("calibrate", "Measure a rig's lights, and save them for --lights.")
    parser.add_argument(
        "source", metavar="FOLDER", help="Photos of a mirror ball with its mask, or of any capture"
    )
    parser.add_argument("--out", metavar="FILE", required=True, help=".json, .csv, .lp or .txt")
    parser.add_overwrite()
    parser.add_settings(CaptureSettings, "input")
    values = parser.values(arguments)

    from ..workflows.calibration import calibrate

    print(f"wrote {len(calibrate(**values))} lights to {values['out']}")
