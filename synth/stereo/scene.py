"""One random scene, described without any renderer. Everything is in the camera's frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ...core.arrays import Array
from ...core.camera import Camera
from ...core.lights import Lights, cap_directions
from ..mesh import Mesh
from ..plan import Plan
from . import shapes
from .materials import Material, draw_material
from .recipe import ShapeRecipe, StereoRecipe
from .rigs import draw_lights

_STREAMS = ("shape", "pose", "material", "lights", "sensor")
_MOST_RADIUS = 0.8
"""As a share of the camera's distance, so that the camera stays outside the object."""


@dataclass(frozen=True, eq=False)
class Scene:
    mesh: Mesh
    material: Material
    lights: Lights
    camera: Camera
    record: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Surface:
    """P points, the directions from which they are seen, and their material."""

    points: Array
    normals: Array
    views: Array
    parameters: Array


@dataclass(frozen=True, eq=False)
class Traced:
    """What either renderer finds, for the P true pixels of the mask and the N lights."""

    mask: Array
    surface: Surface
    lit: Array
    direct: Array
    indirect: Array


def stream(name: str, seed: int, index: int) -> Generator:
    """Each part of a scene has its own random numbers, so changing one leaves the others alone."""
    return np.random.default_rng([_STREAMS.index(name), index, seed])


def draw_scene(recipe: StereoRecipe, plan: Plan, seed: int, index: int) -> Scene:
    group, variant = divmod(index, recipe.materials_per_shape)
    centre = np.array([0, 0, -recipe.camera.distance_m])
    camera = Camera.from_fov(*recipe.size, recipe.camera.fov_deg)
    assert camera.focal_px
    pixel_size_m = recipe.camera.distance_m / camera.focal_px[0]
    if recipe.camera.projection == "orthographic":
        camera = Camera(*recipe.size, pixel_size_m=pixel_size_m)

    shape, shape_record = _draw_shape(recipe.shape, plan, index, stream("shape", seed, group))
    mesh = _pose(shape, recipe.shape, camera, centre, pixel_size_m, stream("pose", seed, group))

    rng = stream("material", seed, index)
    if "tables" in plan.sources:
        from .measured import measured_material

        tables = plan.files("tables", index)
        first = stream("material", seed, index - variant).integers(len(tables))
        material = measured_material(tables[(first + variant) % len(tables)])
    else:
        material = draw_material(recipe.material, mesh, variant, rng)
    lights = draw_lights(recipe.lights, centre, stream("lights", seed, group))
    record = {"shape": {**shape_record, "group": group}, "material": material.record}
    return Scene(mesh, material, lights, camera, record)


def _draw_shape(
    recipe: ShapeRecipe, plan: Plan, index: int, rng: Generator
) -> tuple[Mesh, dict[str, str]]:
    if recipe.folder:
        from ..mesh_files import read_mesh

        files = plan.files("meshes", index)
        path = files[rng.integers(len(files))]
        return read_mesh(path), {"kind": "file", "file": path.relative_to(recipe.folder).as_posix()}
    if recipe.kind == "sculpture":
        from .sculptures import sculpture

        mesh, subject = sculpture(rng, recipe.detail)
        return mesh, {"kind": "sculpture", "subject": subject}
    if recipe.kind == "blob":
        return shapes.blob(rng), {"kind": "blob"}
    return shapes.sphere() if recipe.kind == "sphere" else shapes.vase(), {"kind": recipe.kind}


def _pose(
    mesh: Mesh,
    recipe: ShapeRecipe,
    camera: Camera,
    centre: Array,
    pixel_size_m: float,
    rng: Generator,
) -> Mesh:
    """Turn the mesh at random, and size it to span its share of the frame."""
    turn = Rotation.from_euler("y", rng.uniform(-1, 1) * recipe.turn_deg, degrees=True)
    upright = cap_directions(rng.random(1), rng.random(1), recipe.tilt_deg)[0, [1, 2, 0]]
    rotation = (Rotation.align_vectors(upright, [0, 1, 0])[0] * turn).as_matrix()
    turned = mesh.vertices @ rotation.T
    middle = (turned.min(axis=0) + turned.max(axis=0)) / 2
    offsets = turned - middle

    fill = np.interp(rng.random(), (0, 1), recipe.fill)
    half_frame_m = fill * pixel_size_m * np.array([camera.width, camera.height]) / 2
    spans = np.abs(offsets[:, :2]) / half_frame_m
    if camera.is_perspective:
        spans += offsets[:, 2:] / -centre[2]
    scale = min(1 / spans.max(), _MOST_RADIUS * -centre[2] / max(offsets[:, 2].max(), 1e-9))
    # A cropped view slides towards a point on the surface, so it never shows only a gap.
    middle[:2] += offsets[rng.integers(len(offsets)), :2] * max(0, 1 - 1 / fill)
    return mesh.placed(rotation, scale, centre - scale * middle)
