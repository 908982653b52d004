"""Optimises hidden matrices with Muon (Jordan et al. 2024), and everything else with Adam."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from convnmt_plugin.nn.fused.library import kernels
from convnmt_plugin.nn.fused.muon import orthogonalize_all

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 4
ADAM_UPDATE_RMS = 0.2  # Muon's update is scaled to this, so that one rate serves both rules (Liu et al. 2025).
ADAM_BETA1, ADAM_BETA2 = 0.9, 0.98
FUSED = torch.__version__ >= "2.4"  # Earlier ones have no fused Adam for CPUs.


def orthogonalize(matrix: Tensor) -> Tensor:
    """Return a matrix with the same singular vectors, and singular values near 1."""
    if matrix.size(0) > matrix.size(1):
        return orthogonalize(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    x = matrix / (matrix.norm() + 1e-7)
    # A step multiplies x by a polynomial of x x^T. So all steps can run on that smaller matrix, and x is touched once.
    gram, total = x @ x.T, None
    for left in reversed(range(NEWTON_SCHULZ_STEPS)):
        factor = torch.addmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal().add_(a)
        total = factor if total is None else factor @ total
        if left:
            gram = factor @ gram @ factor
    return total @ x


class Muon(torch.optim.Optimizer):
    """torch's own Muon always computes in bfloat16, which is many times slower than float32 on most CPUs."""

    def __init__(
        self,
        matrices: list[Tensor],
        others: list[Tensor],
        lr: float,
        momentum: float,
        weight_decay: float,
        matrix_factor: float = 1.0,
        table_decay: float = 0.0,
        beta2: float = ADAM_BETA2,
    ) -> None:
        self.matrix_factor, self.table_decay, self.beta2 = matrix_factor, table_decay, beta2
        self.allows_bf16 = False  # If this is set, it orthogonalises in bfloat16 on a CPU where that is faster.
        groups = [{"params": matrices, "muon": True}, {"params": others, "muon": False}]
        super().__init__(groups, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            parameters = [parameter for parameter in group["params"] if parameter.grad is not None]
            if group["muon"]:
                self._muon(parameters, group)
            else:
                for parameter in parameters:
                    self._adam(parameter, parameter.grad, group)

    def _muon(self, parameters: list[Any], group: dict[str, Any]) -> None:
        directions = []
        for parameter in parameters:
            state = self.state[parameter]
            if not state:
                state["mean"] = torch.zeros_like(parameter)
            mean = state["mean"].lerp_(parameter.grad, 1 - group["momentum"])
            directions.append(parameter.grad.lerp(mean, group["momentum"]).flatten(0, -2))
        rate = group["lr"] * self.matrix_factor
        for parameter, update in zip(parameters, self._orthogonalize(directions)):
            parameter.mul_(1 - rate * group["weight_decay"])
            parameter.add_(update.reshape(parameter.shape), alpha=-rate * ADAM_UPDATE_RMS * max(update.shape) ** 0.5)

    def _orthogonalize(self, matrices: list[Tensor]) -> list[Tensor]:
        library = (self.allows_bf16 and kernels(bf16=True)) or kernels(bf16=False)
        if library and all(each.device.type == "cpu" and each.dtype == torch.float32 for each in matrices):
            return orthogonalize_all(library, matrices, NEWTON_SCHULZ_STEPS, NEWTON_SCHULZ)
        return [orthogonalize(each) for each in matrices]

    def _adam(self, parameter: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[parameter]
        if not state:
            state.update(steps=0, mean=torch.zeros_like(parameter), square=torch.zeros_like(parameter))
        decay = self.table_decay if parameter.dim() == 2 else 0.0
        steps = torch.tensor(float(state["steps"]), device=parameter.device)
        tensors: Any = [parameter], [gradient.contiguous()], [state["mean"]], [state["square"]], [], [steps]
        options: Any = {"beta1": ADAM_BETA1, "beta2": self.beta2, "lr": group["lr"], "eps": 1e-8, "fused": FUSED}
        adamw(*tensors, weight_decay=decay, amsgrad=False, maximize=False, **options)
        state["steps"] += 1
