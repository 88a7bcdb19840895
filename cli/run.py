"""``unshade run``"""

from ..methods.catalogue import find_method
from .flags import Parser, leading_name


def main(arguments: list[str]) -> None:
    parser = Parser("run", "Run a method. Name one before --help to see its own flags.")
    parser.add_argument("method", metavar="METHOD", help="A method, or a family for its best one")
    method = find_method(name) if (name := leading_name(arguments)) else None
    parser.add_argument(
        "source", metavar="INPUT", help=method.family.input_help if method else None
    )
    parser.add_argument("--out", metavar="DIR", required=True, help="Where the results go")
    parser.add_overwrite()
    if method:
        parser.description = f"{method.name}: {method.summary}."
        titles = ("input", method.name, "output")
        for settings_class, title in zip(method.settings_classes, titles, strict=True):
            parser.add_settings(settings_class, title)
    values = parser.values(arguments)

    from ..workflows.running import run

    result = run(**values)
    print(f"{result.record['method']}: wrote {', '.join(result.layers)} to {values['out']}")
