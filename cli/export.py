"""``unshade export``"""

from .flags import Parser


def main(arguments: list[str]) -> None:
    parser = Parser("export", "Write a stereo set in the layout that a published loader expects.")
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument("--layout", required=True, help="diligent, ps-fcn or cyclesps")
    parser.add_argument("--out", metavar="DIR", required=True, help="An empty or new folder")
    parser.add_argument("--split", help="Only train, validation or test")
    parser.add_overwrite()
    values = parser.values(arguments)

    from ..workflows.exporting import export

    print(f"wrote {export(**values)} samples to {values['out']}")
