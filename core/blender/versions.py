"""What differs between Blender 4.5 and 5."""

from typing import Any

import bpy

_BEFORE_5 = bpy.app.version < (5, 0, 0)
_OLD_PASS_WORDS = {
    "Diffuse": "Diff",
    "Glossy": "Gloss",
    "Color": "Col",
    "Direct": "Dir",
    "Indirect": "Ind",
}


def pass_name(name: str) -> str:
    """What the pass that Blender 5 calls ``name`` is called in a file."""
    return "".join(_OLD_PASS_WORDS.get(w, w) for w in name.split()) if _BEFORE_5 else name


def write_multilayer_exr(image_settings: Any) -> None:
    """Make renders go to one uncompressed float file that holds every pass."""
    if not _BEFORE_5:
        image_settings.media_type = "MULTI_LAYER_IMAGE"
    image_settings.file_format = "OPEN_EXR_MULTILAYER"
    image_settings.color_depth, image_settings.exr_codec = "32", "NONE"


def node_tree(owner: Any) -> Any:
    """The nodes of a material, light or world, which older versions make only on request."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree


def use_physical_sky(node: Any, dust: float) -> None:
    """Give a sky texture this version's default model of the atmosphere."""
    node.sky_type = "NISHITA" if _BEFORE_5 else "MULTIPLE_SCATTERING"
    setattr(node, "dust_density" if _BEFORE_5 else "aerosol_density", dust)


def stored_cycles_settings(scene: Any) -> Any:
    """The mapping behind ``scene.cycles``, where values are not held to the panel's limits."""
    return scene.cycles if _BEFORE_5 else scene.bl_system_properties_get()["cycles"]
