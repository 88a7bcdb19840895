"""What a stereo recipe amounts to, known before anything is rendered."""

from pathlib import Path

from ...core.errors import UnshadeError, warn
from ...core.light_files import read_lights
from ..plan import MAX_OBSERVATIONS, Plan, find_files, split_cycle
from .recipe import DISNEY_SCALARS, StereoRecipe

_MESH_SUFFIXES = (".fbx", ".glb", ".gltf", ".obj", ".ply", ".stl")


def plan(recipe: StereoRecipe) -> Plan:
    """Check the recipe, and list its layers and the files that it draws on."""
    sources: dict[str, list[Path]] = {}
    if recipe.shape.folder:
        sources["meshes"] = find_files(recipe.shape.folder, _MESH_SUFFIXES)
    if recipe.material.tables:
        sources["tables"] = find_files(recipe.material.tables, (".binary",))
    elif recipe.material.model == "merl":
        warn("no MERL tables were given with --material.tables, so Disney materials are used")
    cycle = split_cycle(sources, recipe.materials_per_shape)

    count = recipe.lights.count
    if recipe.lights.file:
        count = len(read_lights(recipe.lights.file))
        sources["lights"] = [recipe.lights.file]
    observations = count * recipe.size[0] * recipe.size[1]
    if observations > MAX_OBSERVATIONS:
        raise UnshadeError(
            f"lights times pixels is over the limit of {MAX_OBSERVATIONS:,} a sample"
        )

    layers = ["images", "mask", "normal", "depth", "albedo"]
    if recipe.material.tables or recipe.material.model != "lambert":
        layers += DISNEY_SCALARS
    layers += [name for name, wanted in vars(recipe.truth).items() if wanted]
    return Plan(
        layers=layers,
        sources=sources,
        split_cycle=cycle,
        uses_cycles=recipe.quality == "reference",
        half_stacks=recipe.precision == "half" and (recipe.sensor.bits or 0) <= 10,
        memory_bytes=observations * (60 if recipe.truth.indirect else 40),
    )
