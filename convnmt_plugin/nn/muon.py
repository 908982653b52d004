"""Optimises hidden matrices with Muon (Jordan et al. 2024), and everything else with Adam."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from convnmt_plugin.nn.fused.linear import product

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 4
ADAM_UPDATE_RMS = 0.2  # Muon's update is scaled to this, so that one rate serves both rules (Liu et al. 2025).
ADAM_BETAS = (0.9, 0.98)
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


def orthogonalize_in_bf16(matrix: Tensor, library: Any) -> Tensor:
    """Compute the same on AMX. Each step starts from x anew, since the shorter way would magnify rounding errors."""
    if matrix.size(0) > matrix.size(1):
        return orthogonalize_in_bf16(matrix.T, library).T
    a, b, c = NEWTON_SCHULZ
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = product(library, x, x.T)
        factor = product(library, c * gram, gram, b * gram)
        factor.diagonal().add_(a)
        x = product(library, factor, x)
    return x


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
    ) -> None:
        self.matrix_factor, self.table_decay = matrix_factor, table_decay
        self.bf16_kernels: Any = None  # Whoever trains on AMX may set this library.
        groups = [{"params": matrices, "muon": True}, {"params": others, "muon": False}]
        super().__init__(groups, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    (self._muon if group["muon"] else self._adam)(parameter, parameter.grad, group)

    def _muon(self, parameter: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[parameter]
        if not state:
            state["mean"] = torch.zeros_like(parameter)
        mean = state["mean"].lerp_(gradient, 1 - group["momentum"])
        ahead = gradient.lerp(mean, group["momentum"]).flatten(0, -2)
        update = orthogonalize_in_bf16(ahead, self.bf16_kernels) if self.bf16_kernels else orthogonalize(ahead)
        rate = group["lr"] * self.matrix_factor
        parameter.mul_(1 - rate * group["weight_decay"])
        parameter.add_(update.reshape(parameter.shape), alpha=-rate * ADAM_UPDATE_RMS * max(update.shape) ** 0.5)

    def _adam(self, parameter: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[parameter]
        if not state:
            state.update(steps=0, mean=torch.zeros_like(parameter), square=torch.zeros_like(parameter))
        decay = self.table_decay if parameter.dim() == 2 else 0.0
        steps = torch.tensor(float(state["steps"]), device=parameter.device)
        tensors: Any = [parameter], [gradient.contiguous()], [state["mean"]], [state["square"]], [], [steps]
        options: Any = {"beta1": ADAM_BETAS[0], "beta2": ADAM_BETAS[1], "lr": group["lr"], "eps": 1e-8, "fused": FUSED}
        adamw(*tensors, weight_decay=decay, amsgrad=False, maximize=False, **options)
        state["steps"] += 1
