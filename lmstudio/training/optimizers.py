"""From gradients to new weights: SGD, AdamW, or Muon or SOAP with AdamW for what is left.

Muon and SOAP, the default, reshape the gradient of a whole matrix; see matrix_rules.py.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from lmstudio.training.hardware.threads import shard_count
from lmstudio.training.matrix_rules import Muon, Soap
from lmstudio.training.plan import ADAM_SCALE, Plan

_SMALL_DECODER = 300  # rows; with more, most tokens are too rare to show a direction
_WIDEST = 2048  # columns; past this, a matrix rule would cost more than the step itself


class Optimizer(torch.optim.Optimizer):
    """Each parameter group has its own rule. The state exists from the start and stays in place."""

    def __init__(self, plan: Plan, weights: dict[str, Tensor]) -> None:
        groups = [
            {"params": [weights[name] for name in names], "param_names": names, "rule": rule}
            | {"lr_scale": lr_scale, "weight_decay": plan.weight_decay * decay_scale}
            for names, rule, lr_scale, decay_scale in _groups(plan, weights)
        ]
        super().__init__(groups, {"lr": plan.lr, "step": 0})
        self.named_state = {
            f"{name}.{key}": tensor
            for name, weight in weights.items()
            for key, tensor in self.state[weight].items()
        }

    # torch's own forms of these two import its compiler, which takes two seconds.
    def add_param_group(self, group: dict[str, Any]) -> None:
        self.param_groups.append(self.defaults | group)
        if group["rule"] == "adam":
            for w in group["params"]:
                self.state[w] = {"mean": torch.zeros_like(w), "square": torch.zeros_like(w)}
                self.state[w]["steps"] = w.new_zeros(())
        elif group["rule"] != "sgd":
            self.state[group["params"][0]] = group["rule"].state

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                weight.grad = None

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights, rule, lr = group["params"], group["rule"], group["lr"] * group["lr_scale"]
            directions, decay = [weight.grad for weight in weights], group["weight_decay"]
            if rule == "adam":
                means, squares, steps = (
                    [self.state[w][key] for w in weights] for key in ("mean", "square", "steps")
                )
                adamw(
                    weights, directions, means, squares, [], steps, lr=lr, weight_decay=decay,
                    beta1=0.9, beta2=0.99, eps=1e-8, fused=True, amsgrad=False, maximize=False,
                )  # fmt: skip
                continue
            if isinstance(rule, Muon | Soap):
                joined = rule.direction(_side_by_side(directions), group["step"])
                directions = joined.split([weight.shape[1] for weight in weights], dim=1)
            for weight, direction in zip(weights, directions, strict=True):
                if decay:
                    weight.mul_(max(1 - group["lr"] * decay, 0))
                weight.sub_(direction, alpha=lr)


def _groups(plan: Plan, weights: dict[str, Tensor]) -> Iterator[tuple[Any, Any, float, float]]:
    """Each group's names and rule, and what its learning rate and weight decay are scaled by."""
    rest, rule, lr_scale, decay_scale = list(weights), plan.optimizer, 1.0, 1.0
    if rule in ("muon", "soap"):
        dtype, cores = getattr(torch, plan.precision), shard_count(plan, plan.batch)
        for names, scales in _matrices(plan, weights).items():
            whole = _side_by_side([weights[name] for name in names])
            own = (
                Soap(whole, dtype, plan.joint_soap, cores) if rule == "soap" else Muon(whole, dtype)
            )
            yield names, own, *scales
            rest = [name for name in rest if name not in names]
        rule, lr_scale, decay_scale = "adam", ADAM_SCALE, plan.table_decay
    for decays in (False, True):  # biases do not
        if alike := [name for name in rest if (weights[name].dim() > 1) == decays]:
            yield alike, rule, lr_scale, decay_scale * decays


def _matrices(plan: Plan, weights: dict[str, Tensor]) -> dict[tuple[str, ...], tuple[float, float]]:
    """What Muon or SOAP takes as one matrix. Tables with a row for each token are left to AdamW."""
    model, scales = plan.neural, dict[tuple[str, ...], tuple[float, float]]()
    hidden = {n for n, w in weights.items() if w.dim() == 2 and w.shape[1] <= _WIDEST}
    hidden -= model.tables
    if plan.joint_soap:
        scales = {names: (1.3, 1.0) for names in model.joined_matrices if hidden.issuperset(names)}
        if not model.tied and model.vocabulary <= _SMALL_DECODER:
            scales["decoder.weight",] = (2.0, ADAM_SCALE * plan.table_decay)
    return scales | {(name,): (1.0, 1.0) for name in sorted(hidden.difference(*scales))}


def _side_by_side(matrices: list[Tensor]) -> Tensor:
    return torch.cat(matrices, dim=1) if matrices[1:] else matrices[0]
