"""``unshade eval``"""

import sys

from ..methods.catalogue import find_method
from .flags import Parser, leading_name
from .tables import print_table

_MOST_ROWS = 40


def main(arguments: list[str]) -> int:
    parser = Parser("eval", "Score methods. Name them before --help to see their own flags.")
    parser.add_argument("methods", metavar="METHOD[,METHOD...]", help="Methods of one family")
    parser.add_argument("dataset", metavar="DATASET", help="Ours, or a known public layout")
    parser.add_argument("--json", metavar="FILE", help="Also write every score here")
    parser.add_argument("--split", help="Only train, validation or test")
    parser.add_overwrite()
    if names := leading_name(arguments):
        methods = [find_method(name) for name in names.split(",")]
        parser.add_settings(methods[0].family.trial_settings, "trials")
        for method in methods:
            parser.add_settings(method.settings, method.name)
    values = parser.values(arguments)

    from ..workflows.evaluation import evaluate

    scores = evaluate(**values)["methods"]
    metrics = dict.fromkeys(metric for result in scores.values() for metric in result["mean"])
    for metric in metrics:
        columns = [
            [*result["samples"][:_MOST_ROWS], {"name": "mean", **result["mean"]}]
            for result in scores.values()
        ]
        rows = [
            [cells[0]["name"], *(f"{c[metric]:.2f}" if metric in c else "-" for c in cells)]
            for cells in zip(*columns, strict=True)
        ]
        if (hidden := len(next(iter(scores.values()))["samples"]) - _MOST_ROWS) > 0:
            rows.insert(-1, [f"and {hidden} more"])
        print_table([metric, *scores], rows, numeric=True)
    for name, result in scores.items():
        for row in result["failed"]:
            print(f"unshade: {name} failed on {row['name']}: {row['error']}", file=sys.stderr)
    return any(result["failed"] == result["samples"] for result in scores.values())
