"""Small linear algebra on planes: tensors whose first axis is the vector's component.

With pixels on the last axis, every step is one vectorised pass. Batched 3 x 3 solvers are not.
"""

import torch
from torch import Tensor

_ROWS, _COLUMNS = (0, 0, 0, 1, 1, 2), (0, 1, 2, 1, 2, 2)


def outer(vector: Tensor) -> Tensor:
    """The six distinct entries of v v^T: xx, xy, xz, yy, yz, zz."""
    return torch.stack([vector[i] * vector[j] for i, j in zip(_ROWS, _COLUMNS, strict=True)])


def solve_symmetric(matrix: Tensor, right: Tensor, ridge: float) -> Tensor:
    """Solve (M + ridge I) x = right, for M in the layout of ``outer``."""
    xx, xy, xz, yy, yz, zz = matrix.unbind()
    x, y, z = right.unbind()
    # An LDL^T factorisation; the pivots cannot fall below the ridge except by rounding.
    first = xx + ridge
    a, b = xy / first, xz / first
    second = (yy + ridge - a * xy).clamp_min(ridge)
    c = (yz - a * xz) / second
    third = (zz + ridge - b * xz - c * c * second).clamp_min(ridge)
    y = y - a * x
    z = (z - b * x - c * y) / third
    y = y / second - c * z
    return torch.stack([x / first - a * y - b * z, y, z])


def turn(vector: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotate about the view axis."""
    x, y = vector[0] * cos - vector[1] * sin, vector[0] * sin + vector[1] * cos
    return torch.stack([x, y, vector[2].expand_as(x)])


def tangents(normal: Tensor) -> tuple[Tensor, Tensor]:
    """The x and y axes, carried along by the shortest rotation from the view axis to the normal."""
    x, y, z = normal.unbind()
    k = 1 / (1 + z)
    shear = -k * x * y
    return torch.stack([1 - k * x * x, shear, -x]), torch.stack([shear, 1 - k * y * y, -y])


def dot(a: Tensor, b: Tensor) -> Tensor:
    return torch.addcmul(torch.addcmul(a[0] * b[0], a[1], b[1]), a[2], b[2])


def facing(vector: Tensor) -> Tensor:
    """The nearest unit vector that the camera can see."""
    vector = torch.cat([vector[:2], vector[2:].clamp_min(1e-4)])
    return vector * dot(vector, vector).rsqrt()


def aligned(source: Tensor, target: Tensor) -> Tensor:
    """B sets of vectors, (3, B, N), each turned or mirrored about the view axis to fit."""
    overlap = torch.einsum("ibn,jbn->bij", target[:2], source[:2].detach())
    u, _, v = torch.linalg.svd(overlap.cpu().nan_to_num())
    flat = torch.einsum("bij,jbn->ibn", (u @ v).to(source.device), source[:2])
    return torch.cat([flat, source[2:]])
