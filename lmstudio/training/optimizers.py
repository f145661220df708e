"""From gradients to new weights: SGD, Adam, and Adam with Muon or SOAP on the hidden matrices."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw  # the class around it takes two seconds to import

from lmstudio.training.matrix_rules import Muon, Soap
from lmstudio.training.plan import Plan

ADAM_SHARE = 0.6  # beside Muon or SOAP, Adam's rate as a share of theirs
_RULES: dict[str, type[Muon | Soap]] = {"muon": Muon, "soap": Soap}
_JOINED_SHARE, _DECODER_SHARE = 1.3, 2.0  # of the rate, under `joint_soap`
_SMALL_DECODER = 300  # rows; with more, most tokens are too rare to show a direction
_WIDEST = 2048  # columns; past this, a matrix rule would cost more than the step itself


class Optimizer:
    """All that it remembers is in `state`, whose tensors exist from the start and stay in place."""

    def __init__(self, plan: Plan, weights: dict[str, Tensor]) -> None:
        self._plan, self._weights = plan, weights
        rule = _RULES.get(plan.optimizer)
        dtype = getattr(torch, plan.precision)
        self._shares = self._matrices() if rule else {}
        self._rules: dict[tuple[str, ...], Muon | Soap] = {}
        for names in self._shares:
            assert rule
            whole = _side_by_side(weights, names)
            joint = plan.joint_soap and rule is Soap
            self._rules[names] = Soap(whole, dtype, keen=True) if joint else rule(whole, dtype)
        self._adam_shares = (ADAM_SHARE, plan.table_decay) if rule else (1.0, 1.0)
        others = [name for name in weights if not any(name in names for names in self._rules)]
        self._by_sgd, self._by_adam = (others, []) if plan.optimizer == "sgd" else ([], others)
        self.state = {
            f"{names[0]}.{key}": tensor
            for names, own in self._rules.items()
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
        for name in self._by_sgd:
            _move(self._weights[name], gradients[name], rate, rate * decay)
        for names, rule in self._rules.items():
            direction = rule.direction(_side_by_side(gradients, names), step)
            widths = [self._weights[name].shape[1] for name in names]
            rate_share, decay_share = self._shares[names]
            for name, own in zip(names, direction.split_with_sizes(widths, dim=1), strict=True):
                _move(self._weights[name], own, rate * rate_share, rate * decay * decay_share)
        rate, decay = rate * self._adam_shares[0], decay * self._adam_shares[1]
        for dimensions in (1, 2):  # biases do not decay
            if alike := [n for n in self._by_adam if self._weights[n].dim() == dimensions]:
                self._adam(alike, gradients, rate, decay * (dimensions - 1))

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

    def _matrices(self) -> dict[tuple[str, ...], tuple[float, float]]:
        """What a matrix rule takes as one matrix, with its shares of the rate and of the decay."""
        plan, hidden = (
            self._plan,
            {n for n, w in self._weights.items() if self._is_hidden_matrix(n, w)},
        )
        shares: dict[tuple[str, ...], tuple[float, float]] = {}
        if plan.joint_soap:
            joined = (names for names in plan.neural.joined_matrices if hidden.issuperset(names))
            shares = dict.fromkeys(joined, (_JOINED_SHARE, 1.0))
            if not plan.neural.tied and plan.neural.vocabulary <= _SMALL_DECODER:
                shares["decoder.weight",] = (_DECODER_SHARE, ADAM_SHARE * plan.table_decay)
        return shares | {(name,): (1.0, 1.0) for name in sorted(hidden.difference(*shares))}

    def _is_hidden_matrix(self, name: str, weight: Tensor) -> bool:
        """Tables with a row or a column for each token are better served by Adam."""
        per_token = name in self._plan.neural.tables
        return weight.dim() == 2 and not per_token and weight.shape[1] <= _WIDEST


def _side_by_side(tensors: dict[str, Tensor], names: tuple[str, ...]) -> Tensor:
    return torch.cat([tensors[name] for name in names], 1) if names[1:] else tensors[names[0]]


def _move(weight: Tensor, direction: Tensor, rate: float, shrinking: float) -> None:
    if shrinking and weight.dim() > 1:
        weight.mul_(max(1 - shrinking, 0))
    weight.sub_(direction, alpha=rate)
