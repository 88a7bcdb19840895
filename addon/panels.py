"""The sidebar tab. It knows no method by name: everything comes from the catalogue."""

import textwrap

import bpy

from ..core.errors import UnshadeError
from . import runner
from .choices import chosen_method, family_choices, settings_groups
from .preferences import find_python, preferences
from .properties import draw_settings

_CHARACTER_PX = 6.1
_MARGIN_PX = 75


class UNSHADE_PT_method(bpy.types.Panel):
    bl_label = "Unshade"
    bl_category = "Unshade"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: bpy.types.Context) -> None:
        layout, scene = self.layout, context.scene
        layout.use_property_split, layout.use_property_decorate = True, False
        _draw_python(layout, context)
        layout.prop(scene.unshade, "family")
        if not scene.unshade.family:
            return
        layout.prop(family_choices(scene), "method")
        if not family_choices(scene).method:
            return
        _draw_text(layout, context, chosen_method(scene).summary, dim=True)
        layout.prop(family_choices(scene), "source")
        groups = settings_groups(scene)
        for group, described in groups:
            draw_settings(layout, group, [option for option in described if not option.advanced])
        layout.separator()
        layout.prop(scene.unshade, "target")
        layout.prop(scene.unshade, "out", placeholder="Optional")
        _draw_run(layout, context)
        _draw_report(layout, context, runner.report)
        # Last, so that unfolding a long list does not push the button out of sight.
        if any(option.advanced for _, described in groups for option in described):
            header, body = layout.panel("UNSHADE_advanced", default_closed=True)
            header.label(text="Advanced")
            for group, described in groups if body else ():
                draw_settings(body, group, [option for option in described if option.advanced])


def _draw_python(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """The one step of setting up, offered here until it is done."""
    try:
        find_python(context)
    except UnshadeError:
        box = layout.box()
        box.alert = True
        box.prop(preferences(context), "python")


def _draw_run(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.4
    if runner.current is not None:
        row.progress(text=runner.current.job.step, factor=runner.current.job.fraction)
        row.operator("unshade.cancel", text="", icon="X")
        return
    row.operator("unshade.run", text="Run", icon="PLAY")
    try:
        runner.check_ready(context)
    except UnshadeError as error:
        _draw_text(layout, context, str(error), "INFO", dim=True)


def _draw_report(
    layout: bpy.types.UILayout, context: bpy.types.Context, report: runner.Report
) -> None:
    if not report.text:
        return
    box = layout.box()
    _draw_text(box, context, report.text, "CANCEL" if report.failed else "INFO")
    for warning in report.warnings:
        _draw_text(box, context, warning, "ERROR")
    shading = context.space_data.shading
    if report.has_material and shading.type in ("SOLID", "WIREFRAME"):
        box.use_property_split = False
        box.prop_enum(shading, "type", "MATERIAL", text="Show Materials")
    if report.files:
        button = box.operator("wm.path_open", text="Show Saved Files", icon="FILE_FOLDER")
        button.filepath = str(report.files)


def _draw_text(
    layout: bpy.types.UILayout,
    context: bpy.types.Context,
    text: str,
    icon: str = "NONE",
    dim: bool = False,
) -> None:
    """A label does not wrap, so make one for each line."""
    room = context.region.width / (context.preferences.system.ui_scale or 1) - _MARGIN_PX
    column = layout.column(align=True)
    column.scale_y, column.active = 0.8, not dim
    for line in textwrap.wrap(text, max(12, int(room / _CHARACTER_PX))):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


register, unregister = bpy.utils.register_classes_factory([UNSHADE_PT_method])
