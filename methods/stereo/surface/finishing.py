"""The steps that end every stereo run."""

from dataclasses import replace
from pathlib import Path

from ....core.sample import Sample
from ..family import SurfaceSettings
from .flattening import flatten
from .height import integrate, pixel_size_at
from .texture_maps import write_texture_maps


def finish(result: Sample, settings: SurfaceSettings) -> Sample:
    """Add the height layer and, when it is known, the scale that turns it into metres."""
    mask, normal = result.mask, result.layers["normal"]
    if settings.flatten != "none":
        normal = flatten(normal, mask, settings.flatten, settings.flatten_size)
    height = integrate(normal, mask, result.camera, settings.integrator, settings.jump_sharpness)
    record = {**result.record, "height_range": float(height.max())}
    camera, distance = result.camera, record.get("distance_m")
    if camera is not None and (distance or not camera.is_perspective):
        record["pixel_size_m"] = pixel_size_at(camera, distance or 0)
    return replace(result.with_layers(normal=normal, height=height[..., None]), record=record)


def export(result: Sample, settings: SurfaceSettings, folder: Path) -> None:
    """Write the mesh and the texture maps that were asked for."""
    if settings.maps != "none" or settings.green == "directx":
        suffix = "png" if settings.maps == "none" else settings.maps
        write_texture_maps(result, folder / "maps", suffix, settings.green)
    if settings.mesh != "none":
        from .mesh import write_mesh

        write_mesh(result, folder / f"mesh.{settings.mesh}", settings.mesh_size)
