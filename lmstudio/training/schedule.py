"""How the learning rate, and the time between validations, follow the budget."""

from lmstudio.training.plan import Budget, Plan
from lmstudio.training.records import Position

WARM_UP_STEPS = 20
DECAY_SHARE = 0.7  # the share of the budget over which the rate falls to zero
_VALIDATION_SHARE = 0.04  # the most that validating may take of a budget in seconds
_EARLY_SHARE = 0.15  # and of its beginning, where each point says more


def learning_rate(plan: Plan, at: Position, fraction: float) -> float:
    """`linear` is warm-up, a level stretch, and then linear decay to zero or to a final rate."""
    if plan.schedule != "linear":
        return plan.lr * at.rate_scale
    if plan.budget.start:  # a finished run that goes on warms up again, to half its former rate
        warm_up = 0.5 * min(0.05 + fraction / 0.05, 1)
    else:
        warm_up = min(max((at.step + 1) / WARM_UP_STEPS, fraction / 0.05), 1)
    return plan.lr * warm_up * min(max((1 - fraction) / DECAY_SHARE, plan.final_rate), 1)


def reduce_on_plateau(at: Position, loss: float) -> None:
    """The plateau schedule: a quarter of the rate after an epoch without gain."""
    if at.best_epoch_loss is None or loss < at.best_epoch_loss:
        at.best_epoch_loss = loss
    else:
        at.rate_scale /= 4
    at.judged_step = at.step


def next_validation(budget: Budget, fraction: float, took: float) -> float:
    """Often at first, when most changes. Only a budget in seconds may heed the time it `took`."""
    span = budget.end - budget.start
    gap = min(max(fraction / 2, 0.003), 0.04)
    if budget.unit == "steps":
        return fraction + min(gap, 250 / span)
    affordable = took / _VALIDATION_SHARE / span
    early = min(affordable, max(fraction, 0.003, took / _EARLY_SHARE / span))
    return fraction + max(min(gap, 4 / span), early)
