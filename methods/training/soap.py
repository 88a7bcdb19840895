"""The optimiser: Adam in the eigenbasis of Shampoo's preconditioner.

Vyas et al., "SOAP: Improving and Stabilizing Shampoo using Adam" (2024). For the narrow networks
that a CPU can train, its extra cost is small beside the gradient's. Convolution kernels are
flattened to matrices, and a side longer than ``longest_side`` is left unrotated.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_BETAS = 0.95, 0.99
_REFRESH_STEPS = 25


def _rotate(matrix: Tensor, state: dict[str, Any], back: bool = False) -> Tensor:
    if "basis0" in state:
        matrix = (state["basis0"] if back else state["basis0"].T) @ matrix
    if "basis1" in state:
        matrix = matrix @ (state["basis1"].T if back else state["basis1"])
    return matrix


def _track_curvature(gradient: Tensor, state: dict[str, Any]) -> None:
    for side, rows in enumerate((gradient, gradient.T)):
        if (moment := state.get(f"moment{side}")) is None:
            continue
        moment.addmm_(rows, rows.T, beta=_BETAS[1], alpha=1 - _BETAS[1])
        # The factorisations run on the host: Apple's GPU has neither of them.
        if state["step"] == 0:
            basis = torch.linalg.eigh(moment.cpu().double()).eigenvectors.flip(1)
            state[f"basis{side}"] = basis.float().to(moment.device)
        elif state["step"] % _REFRESH_STEPS == 0 or state["step"] < 10:
            pushed = moment @ state[f"basis{side}"]
            order = (state[f"basis{side}"] * pushed).sum(0).argsort(descending=True)
            state["variance"] = state["variance"].index_select(side, order)
            basis = torch.linalg.qr(pushed[:, order].cpu().double()).Q
            state[f"basis{side}"] = basis.float().to(moment.device)


class Soap(torch.optim.Optimizer):
    def __init__(
        self, parameters: Iterable[Tensor], lr: float, decay: float = 0.01, longest_side: int = 512
    ) -> None:
        super().__init__(parameters, {"lr": lr, "decay": decay, "longest_side": longest_side})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._update(parameter, group)

    def _update(self, parameter: Tensor, group: dict[str, Any]) -> None:
        assert parameter.grad is not None
        is_matrix = parameter.ndim > 1
        gradient = parameter.grad.reshape(len(parameter) if is_matrix else 1, -1)
        state = self.state[parameter]
        if not state:
            state.update(step=0, mean=torch.zeros_like(gradient))
            state["variance"] = torch.zeros_like(gradient)
            for side, size in enumerate(gradient.shape):
                if is_matrix and size <= group["longest_side"]:
                    state[f"moment{side}"] = gradient.new_zeros(size, size)
            _track_curvature(gradient, state)
            return
        state["step"] += 1
        state["mean"].lerp_(gradient, 1 - _BETAS[0])
        state["variance"].lerp_(_rotate(gradient, state).square(), 1 - _BETAS[1])
        step = _rotate(state["mean"], state) / (state["variance"].sqrt() + 1e-10)
        unbias = (1 - _BETAS[1] ** state["step"]) ** 0.5 / (1 - _BETAS[0] ** state["step"])
        if is_matrix:
            parameter.mul_(1 - group["lr"] * group["decay"])
        parameter.sub_(_rotate(step, state, True).view(parameter.shape), alpha=group["lr"] * unbias)
        _track_curvature(gradient, state)
