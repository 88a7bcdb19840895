"""The kinds of data set, each declared once. Importing this needs numpy alone."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from ..core.errors import UnshadeError
from ..core.settings import suggest
from .outdoor.recipe import OutdoorRecipe
from .stereo.recipe import StereoRecipe


@dataclass(frozen=True)
class Kind:
    """The subpackage of the same name has a ``presets`` folder, and a module for each step."""

    name: str
    summary: str
    recipe: type

    @property
    def presets(self) -> dict[str, Path]:
        folder = Path(__file__).parent / self.name / "presets"
        return {path.stem: path for path in sorted(folder.glob("*.toml"))}

    def step(self, name: str) -> Callable[..., Any]:
        """The function of this name in the module of this name.

        - ``plan(recipe) -> Plan``
        - ``render(recipe, plan, seed, index) -> Sample``
        - ``check(sample) -> list[str]``, the ways in which its layers disagree
        """
        return getattr(import_module(f".{self.name}.{name}", __package__), name)


KINDS = {
    kind.name: kind
    for kind in (
        Kind("stereo", "Objects under many lights, for photometric stereo", StereoRecipe),
        Kind("outdoor", "Fixed views through a day, under the sun and the sky", OutdoorRecipe),
    )
}


def find_kind(name: str) -> Kind:
    if name.lower() not in KINDS:
        raise UnshadeError(f"there is no kind of set {name!r}{suggest(name, list(KINDS))}")
    return KINDS[name.lower()]
