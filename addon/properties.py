"""Any settings class as Blender properties: made, drawn and read back."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy import props

from ..core.errors import UnshadeError
from ..core.settings import Option, options

_INT_LIMIT = 2**31 - 1
_NUMBERS = {
    int: (props.IntProperty, props.IntVectorProperty),
    float: (props.FloatProperty, props.FloatVectorProperty),
}
_SPELLINGS = {"srgb": "sRGB", "opengl": "OpenGL", "directx": "DirectX", "gltf": "glTF"} | {
    word: word.upper() for word in ("cpu", "cuda", "exr", "fov", "glb", "led", "mps", "ply", "png")
}
_registered: list[type] = []


def label(name: str) -> str:
    words = name.replace("-", "_").split("_")
    return " ".join(_SPELLINGS.get(word, word.capitalize()) for word in words)


def all_options(*settings_classes: type) -> list[Option]:
    """The options of several classes. As on the command line, those of one name are one."""
    return list({o.name: o for group in settings_classes for o in options(group)}.values())


def group_property(annotations: dict[str, Any]) -> Any:
    """A property that holds these properties."""
    name = f"UNSHADE_PG_{len(_registered)}"
    group = type(name, (bpy.types.PropertyGroup,), {"__annotations__": annotations})
    bpy.utils.register_class(group)
    _registered.append(group)
    return props.PointerProperty(type=group)


def unregister_groups() -> None:
    while _registered:
        bpy.utils.unregister_class(_registered.pop())


def settings_property(described: Iterable[Option]) -> Any:
    """A group with a property for each option, under the option's name."""
    annotations = {}
    for option in described:
        annotations[option.name] = _property(option)
        if switch := _switch(option):
            annotations[switch] = props.BoolProperty(
                name=f"Set {label(option.name)}",
                description=option.help,
                default=option.default is not None,
                options=set(),
            )
    return group_property(annotations)


def enum_property(items: Iterable[tuple[str, str, str]], default: str, **text: str) -> Any:
    """A menu of (identifier, label, tooltip) whose stored choice survives new items.

    A .blend file holds the item's number, so that comes from the identifier. Buttons keep it in a
    float, which is exact to 24 bits.
    """
    numbered = [(*item, zlib.crc32(item[0].encode()) % 2**24) for item in items]
    return props.EnumProperty(items=numbered, default=default, options=set(), **text)


def path_property(subtype: str = "FILE_PATH", **more: str) -> Any:
    """Blender's file browser also accepts a folder for a FILE_PATH."""
    return props.StringProperty(subtype=subtype, options={"PATH_SUPPORTS_BLEND_RELATIVE"}, **more)


def absolute_path(text: str) -> Path | None:
    """What a path property names, where // is the folder of the .blend file."""
    text = text.strip().strip('"')  # Windows quotes the paths that it copies.
    if text.startswith("//") and not bpy.data.filepath:
        raise UnshadeError(f"{text} is relative to the .blend file: save that first")
    return Path(bpy.path.abspath(text)).expanduser().resolve() if text else None


def read_settings(group: Any, described: Iterable[Option]) -> dict[str, Any]:
    """A group's values, as ``run`` takes them."""
    return {option.name: _read(group, option) for option in described}


def draw_settings(layout: bpy.types.UILayout, group: Any, described: Sequence[Option]) -> None:
    for option in described:
        place = layout
        if switch := _switch(option):
            place = layout.row(align=True, heading=label(option.name))
            place.prop(group, switch, text="")
            place = (layout if is_dataclass(option.kind) else place).column(align=True)
            place.active = getattr(group, switch)
        if is_dataclass(option.kind):
            place = place.box()
            place.label(text=label(option.name))
            draw_settings(place, getattr(group, option.name), _nested(option))
        elif option.optional and not switch:
            place.prop(group, option.name, placeholder="Optional")
        else:
            place.prop(group, option.name, text="" if switch else label(option.name))


def _switch(option: Option) -> str | None:
    """The check box that tells a value from None. Text has no need of one: it can be empty."""
    is_text = option.kind in (str, Path) and not option.choices
    return f"{option.name}_is_set" if option.optional and not is_text else None


def _nested(option: Option) -> list[Option]:
    return [
        replace(inner, default=getattr(option.default, inner.name, inner.default))
        for inner in options(option.kind)
    ]


def _property(option: Option) -> Any:
    text = {"name": label(option.name), "description": option.help}
    if is_dataclass(option.kind):
        return settings_property(_nested(option))
    if option.choices:
        items = [(choice, label(choice), "") for choice in option.choices]
        return enum_property(items, option.default or option.choices[0], **text)
    if option.kind is Path:
        return path_property(default=str(option.default or ""), **text)
    if option.kind is str:
        return props.StringProperty(default=option.default or "", options=set(), **text)
    if option.kind is bool:
        return props.BoolProperty(default=bool(option.default), options=set(), **text)
    return _number_property(option, **text)


def _number_property(option: Option, **more: Any) -> Any:
    for key, limit in (("min", option.low), ("max", option.high)):
        if limit is not None:
            more[key] = (
                int(np.clip(limit, -_INT_LIMIT, _INT_LIMIT)) if option.kind is int else limit
            )
    default = option.default
    if default is None:
        low, high = more.get("min", -_INT_LIMIT), more.get("max", _INT_LIMIT)
        # Somewhere sensible to start from, once the box is ticked.
        default = round((low + high) / 2, 1) if high - low <= 720 else 1
        default = option.kind(min(max(default, low), high))
        default = (default,) * option.length or default
    if option.kind is float:
        more["precision"] = 4 if 0 < np.abs(default).max() < 0.01 else 3
    single, vector = _NUMBERS[option.kind]
    if option.length:
        return vector(size=option.length, default=default, options=set(), **more)
    return single(default=default, options=set(), **more)


def _read(group: Any, option: Option) -> Any:
    if (switch := _switch(option)) and not getattr(group, switch):
        return None
    value = getattr(group, option.name)
    if is_dataclass(option.kind):
        return read_settings(value, _nested(option))
    if option.kind is Path:
        return absolute_path(value) or (None if option.optional else option.default)
    if option.kind is str:
        return value or (None if option.optional else value)
    values = list(value) if option.length else [value]
    if option.kind is float:
        # Blender holds 0.1 as 0.10000000149; its shortest spelling is the number that was typed.
        values = [float(str(np.float32(number))) for number in values]
        if not group.is_property_set(option.name) and option.default is not None:
            return option.default
    return values if option.length else values[0]
