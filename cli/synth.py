"""``unshade synth``"""

from datetime import timedelta

from ..core.settings import options
from ..synth.kinds import KINDS, find_kind
from ..synth.recipes import load_recipe, recipe_text
from ..synth.settings import RunSettings
from .flags import Parser, leading_name


def main(arguments: list[str]) -> None:
    parser = Parser("synth", "Render a data set. Name a kind before --help to see its recipe.")
    parser.add_argument("kind", metavar="KIND", help=f"One of: {', '.join(KINDS)}")
    kind = find_kind(name) if (name := leading_name(arguments)) else None
    printing = "--print-recipe" in arguments
    parser.add_argument("--out", metavar="DIR", required=not printing, help="The set's folder")
    presets = f": {', '.join(kind.presets)}" if kind else ""
    parser.add_argument("--recipe", metavar="FILE", help=f"A TOML file or a preset{presets}")
    parser.add_argument("--print-recipe", action="store_true", help="Print it, to copy and edit")
    parser.add_settings(RunSettings, "run")
    if kind:
        parser.add_settings(kind.recipe, "recipe")
        if kind.name == "stereo":
            parser.add_argument(
                "--num-lights", dest="lights.count", metavar="N", help="The same as --lights.count"
            )
    values = parser.values(arguments)

    if printing and kind:
        others = {"kind", "out", "recipe", "print_recipe", *(o.name for o in options(RunSettings))}
        changes = {name: value for name, value in values.items() if name not in others}
        print(recipe_text(load_recipe(kind, values.get("recipe"), changes)), end="")
        return

    from rich.filesize import decimal

    from ..workflows.synthesis import synthesize

    done = synthesize(**values)
    work = f"{done.rendered} of {done.count} samples on {done.device}"
    time = timedelta(seconds=round(done.seconds))
    if done.disk_bytes is not None:
        print(f"would render {work}: about {time} and {decimal(done.disk_bytes)}")
    elif done.rendered:
        print(f"rendered {work} in {time}, into {values['out']}")
    else:
        print(f"nothing is left to render in {values['out']}")
