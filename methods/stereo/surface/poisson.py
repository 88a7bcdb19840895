"""Weighted Poisson equations on a pixel grid, by conjugate gradients with a multigrid cycle.

The grid is never turned into a matrix, so a solve takes about 60 bytes a pixel and numpy alone.
Edge arrays are (H, W): each pixel's edge to the right or downwards, zero where there is none.
"""

import numpy as np

from ....core.arrays import Array

_SMOOTHING = 0.8
# Steps that chase rounding errors would only push free regions far apart.
_ROUNDING = 1e-10
# Joining 2x2 pixels makes a grid twice as stiff as the surface that it stands for.
_COARSE_STIFFNESS = 0.55


class Grid:
    """Pixels joined by springs of given stiffness."""

    def __init__(self, across: Array, down: Array) -> None:
        self.shape = across.shape
        self.edges = [(1, across.ravel()), (self.shape[1], down.ravel())]
        total = (across + down).ravel()
        for stride, weights in self.edges:
            total[stride:] += weights[:-stride]
        self.relaxation = np.divide(
            _SMOOTHING, total, out=np.zeros_like(total), where=total > 1e-12
        )
        self.coarser = None
        if max(self.shape) > 2:
            crossing = [_pair_sums(_crossing(across.T).T), _pair_sums(_crossing(down).T).T]
            self.coarser = Grid(*(np.ascontiguousarray(w * _COARSE_STIFFNESS) for w in crossing))

    def solve(self, load: Array, start: Array, tolerance: float, most: int) -> Array:
        """The heights that balance ``load``, after at most ``most`` steps.

        ``tolerance`` is the share of the starting error's energy norm that may remain.
        """
        height = start.ravel().copy()
        residual = self._unbalanced(load.ravel(), height)
        direction = self._cycle(residual)
        energy = float(residual @ direction)
        enough = max(tolerance**2 * energy, _ROUNDING * abs(float(load.ravel() @ height)), 1e-20)
        for _ in range(most):
            if energy <= enough:
                break
            reaction = self._unbalanced(np.zeros_like(height), direction)
            if (curvature := -float(direction @ reaction)) <= 0:
                break
            reaction *= energy / curvature
            residual += reaction
            height += np.multiply(direction, energy / curvature, out=reaction)
            del reaction
            correction = self._cycle(residual)
            previous, energy = energy, float(residual @ correction)
            direction *= energy / previous
            direction += correction
            del correction
        return height.reshape(self.shape)

    def _unbalanced(self, load: Array, height: Array) -> Array:
        """What remains of the load once the springs pull on these heights."""
        left = load.copy()
        for stride, weights in self.edges:
            pull = height[stride:] - height[:-stride]
            pull *= weights[:-stride]
            left[:-stride] += pull
            left[stride:] -= pull
        return left

    def _cycle(self, load: Array) -> Array:
        """One symmetric V-cycle: a rough answer at every scale."""
        height = load * self.relaxation
        if self.coarser is None:
            return height
        left = _pair_sums(_pair_sums(self._unbalanced(load, height).reshape(self.shape)).T).T
        coarse = self.coarser._cycle(left.ravel()).reshape(self.coarser.shape)
        wide = coarse.repeat(2, axis=1)[:, : self.shape[1]]
        rows = height.reshape(self.shape)
        rows[::2] += wide
        rows[1::2] += wide[: self.shape[0] // 2]
        left = self._unbalanced(load, height)
        left *= self.relaxation
        height += left
        return height


def divergence(across: Array, down: Array) -> Array:
    """The load of springs whose stiffness times wanted rise is given for each edge."""
    load = -(across + down)
    load[:, 1:] += across[:, :-1]
    load[1:] += down[:-1]
    return load


def _pair_sums(values: Array) -> Array:
    sums = values[::2].copy(order="K")
    sums[: len(values) // 2] += values[1::2]
    return sums


def _crossing(down: Array) -> Array:
    """The edges that lead from one pair of rows to the next."""
    edges = np.zeros_like(down[::2])
    edges[: len(down) // 2] = down[1::2]
    return edges
