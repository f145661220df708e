"""From gradients to new weights: SGD, Adam, and Adam with Muon or SOAP on the hidden matrices."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw  # the class around it takes two seconds to import

from lmstudio.training.matrix_rules import Muon, Soap
from lmstudio.training.plan import Plan

ADAM_SHARE = 0.6  # beside Muon or SOAP, Adam's rate as a share of theirs
_RULES: dict[str, type[Muon | Soap]] = {"muon": Muon, "soap": Soap}
_WIDEST = 2048  # columns; past this, a matrix rule would cost more than the step itself


class Optimizer:
    """All that it remembers is in `state`, whose tensors exist from the start and stay in place."""

    def __init__(self, plan: Plan, weights: dict[str, Tensor]) -> None:
        self._plan, self._weights = plan, weights
        rule = _RULES.get(plan.optimizer)
        dtype = getattr(torch, plan.precision)
        self._rules = {
            name: rule(weight, dtype)
            for name, weight in weights.items()
            if rule and self._is_hidden_matrix(name, weight)
        }
        self._adam_shares = (ADAM_SHARE, plan.table_decay) if rule else (1.0, 1.0)
        self._by_adam = [n for n in weights if n not in self._rules and plan.optimizer != "sgd"]
        self.state = {
            f"{name}.{key}": tensor
            for name, own in self._rules.items()
            for key, tensor in own.state.items()
        }
        for name in self._by_adam:
            self.state[f"{name}.mean"] = torch.zeros_like(weights[name])
            self.state[f"{name}.square"] = torch.zeros_like(weights[name])
            self.state[f"{name}.steps"] = weights[name].new_zeros(())

    @torch.no_grad()
    def update(self, ordered: list[Tensor], rate: float, step: int) -> None:
        gradients = dict(zip(self._weights, ordered, strict=True))
        decay = self._plan.weight_decay
        for name, weight in self._weights.items():
            if name in self._by_adam:
                continue
            direction = gradients[name]
            if name in self._rules:
                direction = self._rules[name].direction(direction, step)
            if decay and weight.dim() > 1:
                weight.mul_(max(1 - rate * decay, 0))
            weight.sub_(direction, alpha=rate)
        rate, decay = rate * self._adam_shares[0], decay * self._adam_shares[1]
        for dimensions in (1, 2):  # biases do not decay
            if names := [n for n in self._by_adam if self._weights[n].dim() == dimensions]:
                self._adam(names, gradients, rate, decay * (dimensions - 1))

    def _adam(
        self, names: list[str], gradients: dict[str, Tensor], rate: float, decay: float
    ) -> None:
        means, squares, steps = (
            [self.state[f"{name}.{key}"] for name in names] for key in ("mean", "square", "steps")
        )
        adamw(
            [self._weights[name] for name in names],
            [gradients[name].contiguous() for name in names],  # the fused kernel ignores strides
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.99,
            lr=rate,
            weight_decay=decay,
            eps=1e-8,
            maximize=False,
        )

    def _is_hidden_matrix(self, name: str, weight: Tensor) -> bool:
        """Tables with a row or a column for each token are better served by Adam."""
        per_token = name in self._plan.neural.tables
        return weight.dim() == 2 and not per_token and weight.shape[1] <= _WIDEST
