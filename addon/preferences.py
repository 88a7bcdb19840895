"""The Python that runs the methods. It is a preference so that no .blend file can choose it."""

import shutil
import sys
from pathlib import Path

import bpy

from ..core.errors import UnshadeError

EXTENSION = __package__.rpartition(".")[0]


class Preferences(bpy.types.AddonPreferences):
    bl_idname = EXTENSION

    python: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Python",
        description="A Python that has Unshade's libraries, or its environment's folder",
        subtype="FILE_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(self, "python")
        try:
            self.layout.label(text=f"Methods run in {find_python(context)}", translate=False)
        except UnshadeError as error:
            self.layout.label(text=str(error), icon="ERROR", translate=False)


def preferences(context: bpy.types.Context) -> Preferences:
    return context.preferences.addons[EXTENSION].preferences


def find_python(context: bpy.types.Context) -> str:
    """The program to launch. Links stay links, since that is how an environment is known."""
    chosen = preferences(context).python.strip().strip('"')
    if not chosen:
        if bpy.app.binary_path:
            raise UnshadeError("Choose the Python in which Unshade is installed")
        return sys.executable  # Blender is a module of this Python.
    path = Path(bpy.path.abspath(chosen)).expanduser()
    for candidate in (path, path / "bin/python", path / "Scripts/python.exe", path / "python.exe"):
        if found := shutil.which(str(candidate)):
            return found
    raise UnshadeError(f"There is no Python at {chosen}")


register, unregister = bpy.utils.register_classes_factory([Preferences])
