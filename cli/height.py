"""``unshade height``"""

from ..methods.stereo.family import NormalMapSettings, SurfaceSettings
from .flags import Parser


def main(arguments: list[str]) -> None:
    parser = Parser("height", "Turn any normal map into height, a mesh and texture maps.")
    parser.add_argument(
        "source", metavar="INPUT", help="A normal map, a folder with one, or an earlier result"
    )
    parser.add_argument("--out", metavar="DIR", required=True, help="Where the results go")
    parser.add_overwrite()
    parser.add_settings(NormalMapSettings, "input")
    parser.add_settings(SurfaceSettings, "output")
    values = parser.values(arguments)

    from ..workflows.surfaces import height

    print(f"wrote {', '.join(height(**values).layers)} to {values['out']}")
