"""``unshade demo``"""

from .flags import Parser


def main(arguments: list[str]) -> None:
    parser = Parser("demo", "Render an object with Cycles, solve it, score it and texture it.")
    parser.add_argument("--out", metavar="DIR", help="By default, a new unshade-demo folder here")
    parser.add_overwrite()
    values = parser.values(arguments)

    from ..workflows.demonstration import demo

    made = demo(**values)
    for method, scores in made.scores.items():
        print(f"{method}:", ", ".join(f"{metric} {value:.2f}" for metric, value in scores.items()))
    print(f"contact sheet: {made.sheet}\nBlender file: {made.blend}")
