"""``unshade list``"""

import json
from collections.abc import Sequence

from ..workflows.listing import list_methods
from .flags import Parser
from .tables import print_table


def main(arguments: Sequence[str]) -> None:
    parser = Parser("list", "Show the methods. A family's name stands for the one marked *.")
    parser.add_argument("--json", action="store_true", default=False, help="With every setting")
    as_json, methods = parser.parse_args(arguments).json, list_methods()
    if as_json:
        print(json.dumps(methods, indent=1))
        return
    rows = [[m["family"], m["name"] + " *" * m["best"], m["summary"]] for m in methods]
    print_table(["family", "method", "what it is"], rows)
