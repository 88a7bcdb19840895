"""``unshade relight``"""

from ..methods.stereo.family import RelightSettings
from .flags import Parser


def main(arguments: list[str]) -> None:
    parser = Parser("relight", "Show a solved capture under new lights.")
    parser.add_argument("source", metavar="RESULT", help="The folder that a stereo run wrote")
    parser.add_argument("--out", metavar="DIR", required=True, help="Where the pictures go")
    parser.add_overwrite()
    parser.add_settings(RelightSettings, "lights")
    values = parser.values(arguments)

    from ..workflows.relighting import relight

    count = len(relight(**values).layers["images"])
    print(f"wrote {count} picture{'s' * (count != 1)} to {values['out']}")
