"""Procedural sculptures: figures, busts, beasts, vessels, reliefs and abstract forms."""

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array, unit
from ..mesh import Mesh
from ..noise import Noise
from .clay import Clay, Point, Relief

SIDES = (-1, 1)


def sculpture(rng: Generator, cells: int) -> tuple[Mesh, str]:
    """A random sculpture, and the name of its subject."""
    subjects = (_figure, _figure, _bust, _bust, _beast, _group, _vessel, _relief, _abstract)
    subject = subjects[rng.integers(len(subjects))]
    clay = Clay(cells)
    subject(clay, rng)
    mesh = clay.to_mesh()

    # Tool marks are finer than the grid, and a bend breaks what symmetry is left.
    marks = Noise.draw(rng, rng.uniform(35, 75))(mesh.vertices) * rng.uniform(0, 0.005)
    patches = Noise.draw(rng, 3.0)(mesh.vertices).clip(0, 1)
    vertices = mesh.vertices + mesh.normals * (marks * patches)[:, None]
    for axis in range(3):
        vertices[:, axis] += 0.04 * Noise.draw(rng, 1.5)(vertices)
    return Mesh.smooth(vertices, mesh.faces), subject.__name__.strip("_")


def _folds(rng: Generator, depth: float) -> Relief:
    """Drapery: round ridges between sharp valleys, hanging or slung."""
    stretch = np.array([1, 0.12, 1]) if rng.random() < 0.6 else np.array([0.25, 1, 0.4])
    ridges, sway = Noise.draw(rng, rng.uniform(13, 24) * stretch), Noise.draw(rng, 2.5)
    return lambda points: depth * (_soft_abs(ridges(points + 0.08 * sway(points)[:, None])) - 0.8)


def _curls(rng: Generator, depth: float) -> Relief:
    """Hair, fur, feathers or foliage."""
    locks = Noise.draw(rng, rng.uniform(18, 30) * rng.uniform(0.4, 1.2, 3))
    return lambda points: depth * (_soft_abs(locks(points)) - 0.7)


def _fluting(rng: Generator, depth: float) -> Relief:
    flutes, bands, twist = rng.integers(5, 16), rng.uniform(0, 25), rng.uniform(-6, 6)

    def relief(points: Array) -> Array:
        x, y, z = points.T
        return depth * (np.cos(flutes * np.arctan2(x, z) + twist * y) + np.cos(bands * y)) / 2

    return relief


def _soft_abs(values: Array) -> Array:
    return np.tanh(np.sqrt(values**2 + 0.02)) * 1.6 - 0.15


def _wander(rng: Generator, start: Point, heading: Point, step: float, turns: int) -> Array:
    """A curling path, for tails, horns, tendrils and knots."""
    points, direction = [np.asarray(start, float)], unit(np.asarray(heading, float))
    curl = rng.normal(size=3) * 0.45
    for _ in range(turns):
        points.append(np.clip(points[-1] + step * direction, -0.95, 0.95))
        direction = unit(direction + np.cross(curl, direction) + 0.2 * rng.normal(size=3))
    return np.array(points)


def _head(clay: Clay, rng: Generator, centre: Array, size: float) -> None:
    def at(x: float, y: float, z: float) -> Array:
        return centre + size * (np.array([x, y, z]) + rng.normal(0, 0.02, 3))

    soft = 0.15 * size
    clay.ball(centre, size * np.array([0.76, 0.95, 0.88]), soft)
    clay.ball(at(0, -0.55, 0.25), size * np.array([0.52, 0.55, 0.56]), soft)
    hair = size * np.array([0.85, 0.8, 0.9]) * rng.uniform(0.95, 1.15)
    clay.ball(at(0, 0.35, -0.2), hair, 0.01, relief=_curls(rng, 0.09 * size + 0.01))
    clay.limb([at(0, 0.15, 0.82), at(0, -0.28, 1.0)], size * np.array([0.07, 0.14]), soft / 2)
    for side in SIDES:
        clay.ball(at(0.33 * side, 0.05, 0.88), size * np.array([0.24, 0.16, 0.22]), soft, True)
        clay.ball(at(0.32 * side, 0.04, 0.6), 0.15 * size, 0.01)
        clay.ball(at(0.76 * side, -0.1, 0), size * np.array([0.09, 0.24, 0.15]), 0.01)
    if rng.random() < 0.5:
        beard = size * np.array([0.58, rng.uniform(0.4, 0.75), 0.5])
        clay.ball(at(0, -0.85, 0.42), beard, 0.01, relief=_curls(rng, 0.08 * size + 0.01))
    gape = size * np.array([0.24, rng.uniform(0.03, 0.13), 0.22])
    clay.ball(at(0, -0.56, 0.88), gape, soft / 3, carve=True)


def _person(clay: Clay, rng: Generator, hips: Array, size: float) -> None:
    """A standing or seated body; ``size`` is the height of its hips when it stands."""
    build = size * rng.uniform(0.9, 1.45)
    chest = hips + size * np.array([rng.normal(0, 0.07), 0.48, rng.normal(0.03, 0.07)])
    robed, seated = rng.random() < 0.75, rng.random() < 0.45
    cloth = _folds(rng, rng.uniform(0.045, 0.08) * size) if robed else None
    clay.limb([hips, chest], build * np.array([0.2, 0.21]), relief=cloth)
    crown = chest + size * np.array([rng.normal(0, 0.04), 0.4, rng.uniform(0, 0.12)])
    clay.limb([chest, crown], 0.075 * build)
    _head(clay, rng, crown, 0.17 * build)
    for side in SIDES:
        shoulder = chest + build * np.array([0.24 * side, 0.09, 0])
        elbow = shoulder + 0.36 * size * unit(rng.normal((0.4 * side, -0.6, 0.3), 0.4))
        hand = elbow + 0.33 * size * unit(rng.normal((-0.4 * side, 0.1, 0.9), 0.5))
        arm = build * np.array([0.09, 0.075, 0.05]) * (1.3 if robed else 1)
        clay.limb([shoulder, elbow, hand], arm, relief=cloth)
        clay.ball(hand, 0.07 * build)
        if rng.random() < 0.3:
            staff = size * unit(rng.normal((0, 1, 0), 0.3))
            clay.limb([hand - 0.8 * staff, hand + 0.5 * staff], 0.02, 0.01)
        elif rng.random() < 0.3:
            clay.ball(hand, size * rng.permutation([0.25, 0.2, 0.03]), 0.01)
        hip = hips + build * np.array([0.12 * side, -0.05, 0])
        thigh = (0.4 * side, -0.1, 1) if seated else (0.12 * side, -1, 0.1)
        knee = hip + 0.45 * size * unit(rng.normal(thigh, 0.18))
        foot = knee + 0.43 * size * unit(rng.normal((0, -1, -0.1), 0.18))
        leg = build * (np.array([0.18, 0.17, 0.19]) if robed else np.array([0.13, 0.09, 0.06]))
        clay.limb([hip, knee, foot], leg, relief=cloth)
    if seated:
        seat = size * np.array([0.4, 0.28, 0.28])
        clay.block(hips - (0, 0.4 * size, 0.05), seat, _curls(rng, 0.025))
    if rng.random() < 0.35:
        cloak = size * np.array([rng.uniform(0.4, 0.7), 0.65, 0.06])
        clay.ball(hips + size * np.array([0, 0.15, -0.2]), cloak, relief=_folds(rng, 0.04))


def _figure(clay: Clay, rng: Generator) -> None:
    _person(clay, rng, np.array([0, -0.05, -0.1]), 0.88)


def _group(clay: Clay, rng: Generator) -> None:
    for x in np.linspace(-0.48, 0.48, rng.integers(2, 4)):
        _person(clay, rng, np.array([x, -0.1, rng.uniform(-0.3, 0.15)]), rng.uniform(0.6, 0.8))
    clay.ball((0, -0.78, 0), (0.95, 0.16, 0.55), relief=_curls(rng, 0.04))


def _bust(clay: Clay, rng: Generator) -> None:
    size, span = rng.uniform(0.42, 0.56), rng.uniform(0.3, 0.62)
    shoulders = [(-span, -0.62, -0.1), (0, -0.66, 0), (span, -0.62, -0.1)]
    clay.limb(shoulders, (0.26, 0.36, 0.26), relief=_folds(rng, rng.uniform(0.03, 0.07)))
    clay.limb([(0, -0.5, -0.08), (0, 0.1, -0.05)], 0.45 * size, 0.08)
    centre = np.array([rng.normal(0, 0.05), 0.3, 0.05])
    _head(clay, rng, centre, size)
    if rng.random() < 0.3:
        clay.ball(centre + (0, 0.55 * size, 0), (1.5 * size, 0.04, 1.5 * size))
    elif rng.random() < 0.6:
        for side in np.repeat(SIDES, 3):
            root = centre + size * np.array([0.75 * side, 0.3, rng.uniform(-0.5, 0.3)])
            clay.limb(_wander(rng, root, (0.3 * side, -1, 0), 0.13, 6), rng.uniform(0.04, 0.08))


def _beast(clay: Clay, rng: Generator) -> None:
    girth, coat = rng.uniform(0.2, 0.36), _curls(rng, rng.uniform(0.005, 0.04))
    rump, chest = np.array([-0.45, rng.uniform(-0.4, 0), 0]), np.array([0.25, 0, 0])
    skull = chest + rng.normal((0.3, 0.5, 0.15), 0.1)
    snout = skull + 0.3 * unit(rng.normal((0.8, -0.2, 0.6), 0.25))
    clay.limb([rump, chest], girth, relief=coat)
    clay.limb([chest, skull], (girth * rng.uniform(0.7, 1.2), 0.19), relief=_curls(rng, 0.05))
    clay.limb([skull, snout], (0.18, 0.11), 0.05)
    clay.limb([(skull + snout) / 2, 2 * snout - skull], (0.04, 0.12), 0.02, carve=True)
    horn, winged = rng.integers(1, 6), rng.random() < 0.4
    for side in SIDES:
        for top in (rump, chest):
            top = top + (0, -0.1, 0.6 * girth * side)
            foot = np.array([top[0] + rng.normal(0, 0.15), -0.8, top[2] * 1.3])
            knee = (top + foot) / 2 + (rng.normal(0, 0.12), 0, 0)
            clay.limb([top, knee, foot], girth * np.array([0.55, 0.3, 0.27]), 0.06)
        horns = _wander(rng, skull + (0, 0.12, 0.1 * side), (0, 1, side), 0.1, horn)
        clay.limb(horns, np.linspace(0.06, 0.02, horn + 1), 0.01)
        for feather in np.linspace(0, 1, 6 * winged):
            root = chest + (-0.3 * feather, 0.15, 0.15 * side)
            clay.limb(
                [root, root + (-0.5 * feather, 0.7 - 0.3 * feather, 0.5 * side)], (0.08, 0.04)
            )
    clay.limb(_wander(rng, rump, (-1, 0.6, 0), 0.15, 8), np.linspace(0.08, 0.03, 9), 0.01)
    if rng.random() < 0.6:
        clay.block((0, -0.88, 0), (0.8, 0.07, 0.42), _curls(rng, 0.015))


def _vessel(clay: Clay, rng: Generator) -> None:
    width, height = rng.uniform(0.45, 0.72), rng.uniform(0.4, 0.65)
    mouth, rim = width * rng.uniform(0.5, 1.0), height + rng.uniform(-0.1, 0.15)
    ornament = (_fluting, _curls)[rng.integers(2)](rng, rng.uniform(0.03, 0.06))
    clay.ball((0, 0, 0), (width, height, width), relief=ornament)
    clay.ball((0, rim - 0.1, 0), (mouth, 0.1, mouth), 0.15)
    clay.limb([(0, -height, 0), (0, -0.9, 0)], rng.uniform(0.08, 0.2), relief=_fluting(rng, 0.03))
    clay.ball((0, -0.92, 0), (0.42, 0.08, 0.42), 0.08)
    arc = np.linspace(-1.9, 1.9, 8)
    for angle in np.linspace(0, 2 * np.pi, rng.integers(2, 5), endpoint=False):
        out = width + 0.26 * np.cos(arc)
        loop = np.stack([out * np.cos(angle), 0.1 + 0.3 * np.sin(arc), out * np.sin(angle)], 1)
        clay.limb(loop, 0.045, 0.01)
    clay.ball((0, 0, 0), (width - 0.14, height - 0.14, width - 0.14), carve=True)
    clay.limb([(0, 0.15, 0), (0, 1.1, 0)], (0.6 * mouth, 0.95 * mouth), carve=True)


def _relief(clay: Clay, rng: Generator) -> None:
    height = rng.uniform(0.65, 0.95)
    clay.block((0, 0, -0.2), (0.95, height, 0.08), _folds(rng, 0.02))
    if rng.random() < 0.6:
        _head(clay, rng, np.array([rng.normal(0, 0.2), 0, -0.12]), rng.uniform(0.3, 0.45))
    for _ in range(rng.integers(7, 14)):
        start = (rng.uniform(-0.8, 0.8), rng.uniform(-0.8, 0.8) * height, 0)
        vine = _wander(rng, start, rng.normal(size=3), 0.13, 7) * (0.92, 0.9 * height, 0.3)
        clay.limb(vine, np.linspace(0.08, 0.03, len(vine)), 0.02)
        clay.ball(vine[0], rng.uniform(0.06, 0.18, 3), 0.02, relief=_curls(rng, 0.03))


def _abstract(clay: Clay, rng: Generator) -> None:
    skin = (_folds, _curls, _fluting)[rng.integers(3)](rng, rng.uniform(0, 0.05))
    for _ in range(rng.integers(2, 5)):
        clay.ball(rng.uniform(-0.4, 0.4, 3), rng.uniform(0.2, 0.55, 3), 0.15, relief=skin)
    for _ in range(rng.integers(3, 9)):
        tunnel = rng.uniform(-0.5, 0.5, 3) + np.outer(SIDES, 0.6 * unit(rng.normal(size=3)))
        clay.limb(tunnel, rng.uniform(0.06, 0.17, 2), 0.08, carve=True)
    for _ in range(rng.integers(1, 5)):
        knot = _wander(rng, rng.uniform(-0.3, 0.3, 3), rng.normal(size=3), 0.24, 11)
        clay.limb(knot * 0.9, np.linspace(rng.uniform(0.06, 0.18), 0.05, len(knot)))
