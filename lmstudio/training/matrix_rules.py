"""Two rules that treat a weight matrix as a whole, where Adam treats each number alone.

A few directions of a layer's input dominate its gradient. Both rules even that out, so that the
weak directions are learned as fast as the strong ones. Both give a step whose rows have a length
of one on average, so one learning rate suits both, at any size. torch's own Muon makes its
state on first use and always works in bfloat16, which is slow on most processors.
"""

from functools import partial

import torch
from torch import Tensor

from lmstudio.training.hardware.shards import product

MOMENTUM = 0.9


class Muon:
    """Momentum, made orthogonal: every singular value of the step is pushed towards one."""

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        self._dtype = dtype
        self.state = {"mean": torch.zeros_like(weight)}

    def direction(self, gradient: Tensor, step: int) -> Tensor:
        x = _nesterov(self.state["mean"], gradient)
        tall = x.shape[0] > x.shape[1]
        x = (x / (x.norm() + 1e-20)).to(self._dtype)
        x = x.T if tall else x  # so that the square matrix below is the smaller one
        for _ in range(5):  # a Newton-Schulz iteration
            square = x @ x.T
            x = x.addmm(square.addmm(square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
        return _unit_rows((x.T if tall else x).float())


class Soap:
    """Adam in the eigenbasis of the gradient's input side: one-sided SOAP (Vyas and others, 2024).

    That basis drifts slowly and is renewed only now and then, so a step takes two matrix products
    where Muon takes fifteen. For a `joint` layer, momentum lasts longer and each direction is
    further scaled by a small negative power of its mean square, which favours the weak ones.
    """

    OBSERVE_EVERY = 4
    RENEW_EVERY = 32

    def __init__(
        self, weight: Tensor, dtype: torch.dtype, joint: bool = False, cores: int = 1
    ) -> None:
        self._dtype, self._joint = dtype, joint
        self._product = partial(product, cores=cores)
        columns = weight.shape[1]
        self.state = {
            "mean": torch.zeros_like(weight),  # these two are in the basis
            "square": torch.zeros_like(weight),
            "covariance": weight.new_zeros(columns, columns),
            "basis": torch.eye(columns, device=weight.device),
        }

    def direction(self, gradient: Tensor, step: int) -> Tensor:
        gradient = gradient.to(self._dtype)
        if step % self.OBSERVE_EVERY == 0:
            self.state["covariance"].mul_(0.9).add_(self._product(gradient.T, gradient))
        if step % self.RENEW_EVERY == 0 or step in (4, 8, 16):  # it moves fastest at first
            self._renew_basis()
        basis = self.state["basis"].to(self._dtype)
        rotated = self._product(gradient, basis).float()
        square = self.state["square"].mul_(0.99).addcmul_(rotated, rotated, value=0.01)
        scaled = _nesterov(self.state["mean"], rotated, 0.93 if self._joint else MOMENTUM)
        scaled.div_(square.sqrt().add_(1e-12))
        if self._joint:
            strengths = square.mean(0)
            scaled.mul_((strengths + 1e-6 * strengths.mean() + 1e-30) ** -0.12)
        return self._product(_unit_rows(scaled).to(self._dtype), basis.T)

    def _renew_basis(self) -> None:
        """One round of power iteration, which is far cheaper than finding eigenvectors afresh."""
        old, covariance = self.state["basis"], self.state["covariance"]
        stretched = (covariance / (covariance.diagonal().sum() + 1e-30)) @ old + 1e-7 * old
        strongest_first = (stretched * old).sum(0).argsort(descending=True, stable=True)
        stretched = stretched[:, strongest_first]
        new = torch.linalg.qr(stretched.cpu() if old.is_mps else stretched).Q.to(old.device)
        change = old.T @ new
        self.state["mean"].copy_(self.state["mean"] @ change)
        self.state["square"].copy_(self.state["square"] @ change.square())
        old.copy_(new)


def _nesterov(mean: Tensor, gradient: Tensor, memory: float = MOMENTUM) -> Tensor:
    """Nesterov's momentum. Updates `mean`."""
    return gradient.lerp(mean.lerp_(gradient, 1 - memory), MOMENTUM)


def _unit_rows(x: Tensor) -> Tensor:
    return x.mul_(len(x) ** 0.5 / (x.norm() + 1e-20))
