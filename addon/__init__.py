"""The Blender interface. It needs only bpy and numpy: methods run in a child process."""

from . import choices, operators, panels, preferences, runner

_MODULES = (preferences, choices, runner, operators, panels)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
