"""A random small town, and a camera that overlooks it. Lengths are in metres."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from ...core.camera import Camera
from ...core.sun import camera_rotation
from ..mesh import Mesh
from ..noise import Noise
from .recipe import CameraRecipe, SceneRecipe, draw
from .solids import Builder, Paint, Triple, ball, lathe

_PLOT, _STREET = 21.0, 11.0
_BLOCK = 2 * _PLOT + _STREET
_BLOCKS = range(-4, 5)
_NEAREST, _FARTHEST, _LAND = 26.0, 190.0, 6000.0
_WALLS = (
    (0.7, 0.66, 0.56),
    (0.42, 0.18, 0.11),
    (0.66, 0.5, 0.27),
    (0.5, 0.5, 0.48),
    (0.6, 0.4, 0.33),
)
_ROOFS = ((0.36, 0.12, 0.07), (0.12, 0.12, 0.14), (0.24, 0.15, 0.1), (0.3, 0.3, 0.3))
_LAWNS = ((0.13, 0.21, 0.06), (0.2, 0.23, 0.08), (0.1, 0.18, 0.06))
_YARDS = (*_LAWNS, (0.36, 0.3, 0.22), (0.33, 0.32, 0.3))
_LEAVES = ((0.07, 0.16, 0.04), (0.12, 0.2, 0.04), (0.05, 0.12, 0.05), (0.22, 0.18, 0.04))
_CARS = (
    (0.5, 0.04, 0.03),
    (0.05, 0.12, 0.4),
    (0.7, 0.7, 0.7),
    (0.06, 0.06, 0.07),
    (0.7, 0.5, 0.05),
)
_GLASS, _TRIM = Paint((0.05, 0.07, 0.09), 0, 0.2), Paint((0.72, 0.72, 0.68), 0.1)
_WOOD, _STEEL = Paint((0.14, 0.09, 0.05)), Paint((0.25, 0.26, 0.27), 0, 0.1)


def draw_camera(recipe: CameraRecipe, size: tuple[int, int], rng: Generator) -> Camera:
    height, fov, horizon, heading = (
        draw(limits, rng)
        for limits in (recipe.height_m, recipe.fov_deg, recipe.horizon, recipe.heading_deg)
    )
    camera = Camera.from_fov(*size, fov)
    assert camera.focal_px
    pitch = np.degrees(np.arctan((horizon - 0.5) * camera.height / camera.focal_px[1]))
    camera.world_from_camera[:3] = np.column_stack(
        [camera_rotation(heading, pitch), (0, 0, height)]
    )
    return camera


def draw_town(recipe: SceneRecipe, camera: Camera, rng: Generator) -> tuple[Mesh, Array]:
    """The mesh and its paint. The camera stands at the edge of an open square."""
    world = Builder()
    world.patch((_LAND, _LAND, -0.06), _paint(_LAWNS, rng, 0.6))
    for bearing in np.arange(0, 360, 24) + rng.uniform(0, 20, 15):
        hill = ball(rng.uniform(250, 450), rng.uniform(25, 70), 24)
        spot = world.at(0, 0, 0, bearing).at(0, rng.uniform(900, 1400), -10)
        spot.add(hill, Paint((0.13, 0.19, 0.14), 0.1))
    forward = -camera.world_from_camera[:3, 2] * (1, 1, 0)
    forward /= np.linalg.norm(forward)

    def is_near_view(place: Builder, nearest: float) -> bool:
        """What stands just outside the frame still casts its shadow in."""
        distance = np.linalg.norm(place.origin)
        return bool(
            nearest <= distance < _FARTHEST and place.origin @ forward > 0.7 * distance - 25
        )

    town = world.at(*rng.uniform(0, _BLOCK, 2)).at(0, 0, 0, rng.uniform(0, 90))
    built, trees = draw(recipe.built_share, rng), draw(recipe.trees, rng)
    asphalt = Paint(np.array([1, 1, 1.04]) * rng.uniform(0.1, 0.2), 0.3)
    for column, row in product(_BLOCKS, _BLOCKS):
        block = town.at(column * _BLOCK, row * _BLOCK)
        block.patch((_BLOCK, _BLOCK, -0.04), asphalt)
        block.patch((2 * _PLOT + 4, 2 * _PLOT + 4, -0.02), Paint((0.38, 0.36, 0.33)))
        for turn in range(0, 360, 90):
            side = block.at(0, 0, 0, turn)
            plot = side.at(_PLOT / 2, -_PLOT / 2)
            plot.patch((_PLOT, _PLOT, 0), _paint(_YARDS, rng, 0.6))
            if is_near_view(plot, 0):
                _street(side.at(0, -_BLOCK / 2), turn < 180, rng)
            if is_near_view(plot, _NEAREST):
                is_open = np.linalg.norm(plot.origin) < 1.5 * _NEAREST
                _plot(plot, not is_open and rng.random() < built, trees, rng)
    return world.mesh()


def _paint(
    colours: Sequence[Triple], rng: Generator, mottle: float = 0.25, gloss: float = 0
) -> Paint:
    colour = rng.choice(np.array(colours)) * rng.uniform(0.8, 1.1) * rng.uniform(0.94, 1.06, 3)
    return Paint(colour, mottle, gloss)


def _street(middle: Builder, has_line: bool, rng: Generator) -> None:
    for x in np.arange(-18, 19, 6):
        if has_line:
            middle.at(x, 0).patch((3, 0.25, -0.03), _TRIM)
        if rng.random() < 0.15:
            car, paint = middle.at(x, 2.4), _paint(_CARS, rng, 0, 0.1)
            car.block((3.4, 1.7, 0.3), Paint((0.03, 0.03, 0.03)))
            car.at(0, 0, 0.3).block((4.3, 1.8, 0.6), paint, (4.1, 1.7))
            car.at(-0.2, 0, 0.9).block((2.8, 1.66, 0.5), _GLASS, (1.8, 1.4))
            car.at(-0.2, 0, 1.4).block((1.8, 1.4, 0.05), paint)
    lamp = middle.at(rng.uniform(-15, 15), 4.2)
    if np.linalg.norm(lamp.origin) > 10:
        lamp.add(lathe((0.11, 0.07), (0, 5), 8), _STEEL)
        lamp.at(0, 0, 5.2).add(ball(0.3, 0.3, 9), _TRIM)


def _plot(plot: Builder, is_built: bool, trees: float, rng: Generator) -> None:
    if is_built:
        _building(
            plot.at(*rng.uniform(-2, 2, 2)).at(0, 0, 0, rng.choice([0, 90, rng.uniform(0, 90)])),
            rng,
        )
    elif rng.random() < 0.3:
        _silo(plot.at(*rng.uniform(-4, 4, 2)), rng)
    if rng.random() < 0.4:
        plot.at(0, 0.6 - _PLOT / 2).block((rng.uniform(8, 18), 1, 1.3), _paint(_LEAVES, rng, 0.9))
    for _ in range(rng.poisson(trees)):
        distance = rng.uniform(9, 10.5) if is_built else rng.uniform(3, 10)
        _tree(plot.at(0, 0, 0, rng.uniform(0, 360)).at(distance, 0), rng)


def _building(site: Builder, rng: Generator) -> None:
    storeys = rng.choice([1, 2, 2, 3, 3, 4, 5])
    width, length, height = rng.uniform(10, 16), rng.uniform(7, 11), 3.0 * storeys + 0.4
    wall, roof = _paint(_WALLS, rng), _paint(_ROOFS, rng, 0.45, 0.015)
    site.block((width, length, height), wall)
    for turn in range(0, 360, 90):
        across, out = (length, width) if turn % 180 else (width, length)
        face, count = site.at(0, 0, 0, turn), int(across / 2.8)
        xs, zs = (np.arange(count) - (count - 1) / 2) * 2.7, np.arange(storeys) * 3 + 1.9
        face.at(0, -out / 2 - 0.02).panes(xs, zs, (1.4, 1.7), _TRIM)
        face.at(0, -out / 2 - 0.04).panes(xs, zs, (1.1, 1.4), _GLASS)
        if not turn:
            face.at(xs[0], -out / 2).block((1.4, 0.14, 2.7), _WOOD)
    top, rise = site.at(0, 0, height), length * rng.uniform(0.22, 0.45)
    if storeys > 3 or rng.random() < 0.15:
        top.block((width + 0.4, length + 0.4, 0.3), roof)
        top.at(*rng.uniform(-2, 2, 2)).at(0, 0, 0.3).block((3, 2.5, 2), wall)
        return
    is_hipped = rng.random() < 0.4
    ridge = max(width - length, 0.5) if is_hipped else width + 0.6
    top.block((width + 0.6, length + 0.6, rise), roof, (ridge, 0.05))
    if not is_hipped:
        top.block((width + 0.64, length, rise - 0.25), wall, (width + 0.64, 0.02))
    top.at(rng.uniform(-3, 3), 1).block((0.8, 0.8, rise + 0.8), wall)


def _silo(site: Builder, rng: Generator) -> None:
    radius, height = rng.uniform(1.5, 3), rng.uniform(3, 9)
    site.add(lathe((radius, radius), (0, height), 24), _paint(_WALLS, rng))
    site.at(0, 0, height).add(ball(radius, radius * 0.8, 24), _paint(_ROOFS, rng, 0.2, 0.1))


def _tree(site: Builder, rng: Generator) -> None:
    height, leaves = rng.uniform(4.5, 10), _paint(_LEAVES, rng, 0.9)
    site.add(lathe((0.28, 0.16), (0, height * 0.6), 8), _WOOD)
    if rng.random() < 0.25:
        for tier in np.array([0.15, 0.38, 0.6]):
            outline = np.array([0.01, 1, 0.9, 0.01]) * height * 0.3 * (1 - tier)
            site.add(lathe(outline, (tier + np.array([0, 0, 0.04, 0.45])) * height, 14), leaves)
        return
    for _ in range(3):
        radius = height * rng.uniform(0.2, 0.3)
        crown = ball(radius, radius * rng.uniform(0.8, 1.15), 18)
        lumps = 1 + 0.09 * Noise.draw(rng, 4 / radius)(crown.vertices)
        spot = site.at(*rng.normal(0, 0.1 * height, 2)).at(0, 0, height * rng.uniform(0.55, 0.75))
        spot.add(Mesh.smooth(crown.vertices * lumps[:, None], crown.faces), leaves)
