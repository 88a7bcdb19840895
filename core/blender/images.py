"""Layers as float images that live inside the .blend file."""

from pathlib import Path

import bpy

from ..layers import LAYERS
from ..maps import Maps

_LINEAR_SRGB_NAMES = ("Linear Rec.709", "Linear Rec.709 (sRGB)", "Utility - Linear - sRGB")
"""Our colour space in Blender's own OpenColorIO configuration and in those of ACES."""


def packed_images(name: str, maps: Maps) -> dict[str, bpy.types.Image]:
    """A new image for each map, by its stem. The files may be deleted afterwards."""
    return {
        stem: packed_image(f"{name} {stem}", layer, maps.path(stem))
        for stem, layer in maps.layers.items()
    }


def packed_image(name: str, layer: str, path: Path) -> bpy.types.Image:
    """Pack one OpenEXR file as it is, which is quicker and smaller than packing its pixels."""
    image = bpy.data.images.load(str(path))
    image.name = name
    space = image.colorspace_settings
    if LAYERS[layer].is_colour:
        known = space.bl_rna.properties["name"].enum_items
        space.name = next((name for name in _LINEAR_SRGB_NAMES if name in known), space.name)
    else:
        space.is_data = True
    image.use_half_precision = False
    # Blender leaves an image that nothing uses out of the saved file.
    image.use_fake_user = True
    image.pack()
    # Where File > External Data > Unpack will put it.
    home = f"//textures/{bpy.path.clean_name(image.name)}.exr"
    image.filepath_raw = image.packed_files[0].filepath = home
    return image
