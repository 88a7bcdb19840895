"""Painted solids, gathered into one mesh."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ...core.arrays import Array, unit
from ..mesh import Mesh, grid_faces

Triple = Sequence[float] | Array
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


@dataclass(frozen=True)
class Paint:
    colour: Triple
    mottle: float = 0.25
    """How strongly noise varies the colour."""
    gloss: float = 0.0


@dataclass(frozen=True, eq=False)
class Builder:
    """Adds solids in its own frame, to a list that the builders made from it share."""

    parts: list[tuple[Mesh, Paint]] = field(default_factory=list)
    rotation: Array = field(default_factory=lambda: np.eye(3))
    origin: Array = field(default_factory=lambda: np.zeros(3))

    def at(self, x: float, y: float, z: float = 0, turn_deg: float = 0) -> Self:
        """A builder for a frame moved within this one, and turned anticlockwise."""
        cosine, sine = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
        turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
        return type(self)(self.parts, self.rotation @ turn, self.origin + self.rotation @ (x, y, z))

    def add(self, mesh: Mesh, paint: Paint) -> None:
        self.parts.append((mesh.placed(self.rotation, 1, self.origin), paint))

    def quads(self, corners: Array, paint: Paint) -> None:
        """Flat faces from (Q, 4, 3) corners that run anticlockwise as seen from outside."""
        normals = unit(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]))
        faces = 4 * np.arange(len(corners))[:, None] + [0, 1, 2, 0, 2, 3]
        self.add(Mesh(corners.reshape(-1, 3), faces.reshape(-1, 3), normals.repeat(4, 0)), paint)

    def patch(self, size: Triple, paint: Paint) -> None:
        """A level rectangle: its width, its length and how high it lies."""
        self.quads(_ring(size[:2], size[2])[None], paint)

    def block(self, size: Triple, paint: Paint, top: Triple | None = None) -> None:
        """A box that stands on the origin. A smaller ``top`` makes a roof or a car's cabin."""
        low, high = _ring(size[:2], 0), _ring(size[:2] if top is None else top, size[2])
        sides = np.stack([low, np.roll(low, -1, 0), np.roll(high, -1, 0), high], axis=1)
        self.quads(np.concatenate([sides, [high, low[::-1]]]), paint)

    def panes(self, xs: Array, zs: Array, size: Triple, paint: Paint) -> None:
        """A grid of upright rectangles that face -y."""
        centres = np.stack(np.meshgrid(xs, zs), axis=-1).reshape(-1, 1, 2)
        self.quads(np.insert(centres + _SQUARE * size, 1, 0, axis=2), paint)

    def mesh(self) -> tuple[Mesh, Array]:
        """Everything so far, and each vertex's red, green, blue, mottle and gloss."""
        meshes, paints = zip(*self.parts, strict=True)
        counts = [len(mesh.vertices) for mesh in meshes]
        starts = np.cumsum([0, *counts[:-1]])
        joined = Mesh(
            np.concatenate([mesh.vertices for mesh in meshes]),
            np.concatenate([m.faces + start for m, start in zip(meshes, starts, strict=True)]),
            np.concatenate([mesh.normals for mesh in meshes]),
        )
        values = np.array([(*paint.colour, paint.mottle, paint.gloss) for paint in paints])
        return joined, values.repeat(counts, axis=0)


def lathe(radii: Triple, heights: Triple, sides: int = 12) -> Mesh:
    """A smooth solid about the z axis, from its outline going up."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    across = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    vertices = np.stack([*across, np.outer(heights, np.ones(sides))], axis=-1)
    return Mesh.smooth(vertices.reshape(-1, 3), grid_faces(len(radii), sides))


def ball(radius: float, half_height: float, sides: int = 16) -> Mesh:
    angles = np.linspace(0.02, np.pi - 0.02, sides * 2 // 3)
    return lathe(radius * np.sin(angles), -half_height * np.cos(angles), sides)


def _ring(size: Triple, height: float) -> Array:
    return np.insert(_SQUARE * size, 2, height, axis=1)
