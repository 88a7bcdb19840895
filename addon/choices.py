"""What the user has chosen, stored in ``scene.unshade`` and laid out from the catalogue.

``scene.unshade.FAMILY`` holds ``method``, ``source``, the ``settings`` that the family shares, and
the settings of each of its ``methods``.
"""

from typing import Any

import bpy

from ..core.errors import UnshadeError
from ..core.settings import Option
from ..methods.catalogue import FAMILIES, METHODS
from ..methods.entry import Family, Method
from .properties import (
    all_options,
    enum_property,
    group_property,
    path_property,
    settings_property,
    unregister_groups,
)

_TARGETS = [
    ("PLANE", "New Plane", "Add a plane of the picture's shape, with a new material"),
    (
        "OBJECT",
        "Active Object",
        "Put a new material in the active object's slot. The one it replaces stays in the file",
    ),
    ("IMAGES", "Images Only", "Add the images and leave the scene alone"),
]


def family_choices(scene: bpy.types.Scene) -> Any:
    """The group of the chosen family."""
    if not scene.unshade.family:  # The file comes from a version with other tasks.
        raise UnshadeError("Choose a task")
    return getattr(scene.unshade, _identifier(scene.unshade.family))


def chosen_method(scene: bpy.types.Scene) -> Method:
    if not (name := family_choices(scene).method):
        raise UnshadeError("Choose a method")
    return METHODS[name]


def settings_groups(scene: bpy.types.Scene) -> list[tuple[Any, list[Option]]]:
    """The chosen method's options in the order that they act, with the groups that hold them."""
    family, method = family_choices(scene), chosen_method(scene)
    own = getattr(family.methods, _identifier(method.name))
    groups, seen = [], set()
    for group, settings_class in zip(
        (family.settings, own, family.settings), method.settings_classes, strict=True
    ):
        described = [option for option in all_options(settings_class) if option.name not in seen]
        seen |= {option.name for option in described}
        groups.append((group, described))
    return groups


def _identifier(name: str) -> str:
    return name.replace("-", "_")


def _family_property(family: Family) -> Any:
    methods = [method for method in METHODS.values() if method.family is family]
    items = [(m.name, m.name, f"{m.summary}.\n{m.citation}") for m in methods]
    own = {_identifier(m.name): settings_property(all_options(m.settings)) for m in methods}
    shared = all_options(family.input_settings, family.output_settings)
    return group_property(
        {
            "method": enum_property(items, family.best, name="Method", description="Method"),
            "source": path_property(name="Input", description=family.input_help),
            "settings": settings_property(shared),
            "methods": group_property(own),
        }
    )


def register() -> None:
    tasks = [(family.name, family.label, family.input_help) for family in FAMILIES.values()]
    bpy.types.Scene.unshade = group_property(
        {
            "family": enum_property(tasks, tasks[0][0], name="Task", description="What to do"),
            "target": enum_property(
                _TARGETS, "PLANE", name="Result", description="Where the result goes"
            ),
            "out": path_property(
                "DIR_PATH",
                name="Save To",
                description="Also write each result as files, in a new folder inside this one",
            ),
            **{_identifier(name): _family_property(family) for name, family in FAMILIES.items()},
        }
    )


def unregister() -> None:
    del bpy.types.Scene.unshade
    unregister_groups()
