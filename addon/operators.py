"""The buttons, and the Esc key."""

from typing import ClassVar

import bpy

from ..core.errors import UnshadeError
from . import runner


class UNSHADE_OT_run(bpy.types.Operator):
    """Run the method in the background, and add its result as one undo step"""

    bl_idname = "unshade.run"
    bl_label = "Run Method"
    bl_options: ClassVar[set[str]] = set()  # The undo step is made when the result arrives.

    wait: bpy.props.BoolProperty(  # type: ignore[valid-type]
        name="Wait",
        description="Return only when the result is there, as a script needs",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        try:
            runner.check_ready(context)
        except UnshadeError as error:
            cls.poll_message_set(str(error))
            return False
        return True

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            runner.start(context)
        except (UnshadeError, OSError) as error:
            runner.fail(error)
        # Without a window no timer runs, so nothing else would collect the result.
        if self.wait or (bpy.app.background and not self.properties.is_property_set("wait")):
            runner.wait()
        for warning in runner.report.warnings:
            self.report({"WARNING"}, warning)
        if runner.report.failed:
            self.report({"ERROR"}, runner.report.text)
            return {"CANCELLED"}
        return {"FINISHED"}


class UNSHADE_OT_cancel(bpy.types.Operator):
    """Stop the running method and discard its work"""

    bl_idname = "unshade.cancel"
    bl_label = "Cancel Method"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if runner.current is None:
            cls.poll_message_set("No method is running")
        return runner.current is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        runner.cancel()
        return {"FINISHED"}


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [UNSHADE_OT_run, UNSHADE_OT_cancel]
)
_keys: list[tuple[bpy.types.KeyMap, bpy.types.KeyMapItem]] = []


def register() -> None:
    _register_classes()
    # A key rather than a modal operator, which would hold up Blender's auto-save while it ran.
    if keys := bpy.context.window_manager.keyconfigs.addon:
        keymap = keys.keymaps.new(name="Window")
        _keys.append((keymap, keymap.keymap_items.new(UNSHADE_OT_cancel.bl_idname, "ESC", "PRESS")))


def unregister() -> None:
    while _keys:
        keymap, item = _keys.pop()
        keymap.keymap_items.remove(item)
    _unregister_classes()
