"""``unshade check``"""

from ..core.errors import UnshadeError
from .flags import Parser

_MOST_LINES = 50


def main(arguments: list[str]) -> None:
    parser = Parser("check", "Prove a data set complete, finite and consistent.")
    parser.add_argument("dataset", metavar="DATASET", help="Ours, or a known public layout")
    parser.add_argument("--sheet", metavar="FILE", help="Draw the contact sheet here instead")
    parser.add_overwrite()
    values = parser.values(arguments)

    from ..workflows.checking import check

    found = check(**values)
    if found.sheet:
        print(f"contact sheet: {found.sheet}")
    if not found.problems:
        print(f"all {found.count} samples are complete and consistent")
        return
    for problem in found.problems[1:_MOST_LINES]:
        print(problem)
    others = f" (and {len(found.problems) - 1} more)" if len(found.problems) > 1 else ""
    raise UnshadeError(found.problems[0] + others)
