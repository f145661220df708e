"""The `auto` preset: a value for each setting, from the text and the budget.

The budget says how many tokens a model of each size would get to read. The largest that still
reads enough is chosen, and the number of epochs then sets the regularisation. Only a budget in
seconds makes that depend on the processor. A paper that is named gives the form of a rule. The
constants are tuned by trial, and docs/performance.md has the results.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lmstudio.models.neural.architecture import NetworkArchitecture
from lmstudio.models.sizes import TextShape
from lmstudio.training.plan import Hardware, Recipe
from lmstudio.training.planning.costs import loose_seconds, step_seconds, token_cost
from lmstudio.training.settings import TrainSettings

# The default budget in floating-point operations, for a text of so many characters. Counting gets
# stronger with more text, so beating it takes more work. A modest core does 5e10 a second.
_WORK = {130_000: 2e12, 500_000: 4.8e12, 1_000_000: 6e12, 2_600_000: 6e12, 10_000_000: 16e12}
_STEP_WORK = 4e8  # what a step costs beside its tokens, chiefly for the update
_HIDDEN_SIZES = (64, 96, 128, 192, 256, 320, 384, 512, 768, 1024, 1536)
_SAMPLED_VOCABULARY = 2500  # from here on, a sampled softmax gains more in steps than it loses
_MAX_STEP_SECONDS = 0.4  # Stop has to wait for the end of a step


class _Candidate(NamedTuple):
    """A size that could be trained, and how many tokens it would read within the budget."""

    model: NetworkArchitecture
    batch: int
    bptt: int
    precision: str
    sampled: bool
    step_seconds: float
    tokens: float


def auto_recipe(
    given: TrainSettings, text: TextShape, hardware: Hardware, continued: bool = False
) -> tuple[TrainSettings, Recipe]:
    """Suits the settings that are given. A `continued` run starts from a saved model."""
    if not given.has_budget:  # one plan for every device, apart from the rounding
        hardware = Hardware("cpu", "", bfloat16=hardware.bfloat16)
    elif hardware.device == "cpu" and not given.seconds:
        hardware = replace(hardware, cores=Hardware.cores)
    chosen = _choose_size(given, text, hardware)
    model, epochs = chosen.model, chosen.tokens / text.tokens
    table_share = (model.parameters - model.layer_weights) / text.tokens
    # Token tables with more weights than the text has tokens memorise it sooner. A very short
    # text of words has so few steps to an epoch that it needs all 25 nonetheless.
    useful = 14 if table_share > 1 and not (text.large_vocabulary and text.tokens < 25_000) else 25
    if not given.has_budget:
        epochs = min(epochs, useful)

    optimizer = given.optimizer or "soap"
    on_cpu = hardware.device == "cpu"  # the choices that ask for this are untried on a GPU
    joint_soap = on_cpu and optimizer == "soap" and bool(model.joined_matrices)
    epoch_steps = text.tokens / (chosen.batch * chosen.bptt)
    lr = _learning_rate(optimizer, model, text, epochs * epoch_steps) * (0.3 if continued else 1)
    # With stronger decay, this lowered the held-out loss by 0.01 to 0.04 on five texts.
    if high_lr := joint_soap and epochs >= 1 and not continued:
        lr = min(lr * 1.7, 0.07)
    dropout = _dropout(epochs, model, text, high_lr) if given.dropout is None else given.dropout
    # The floor keeps a low learning rate from giving a huge weight decay.
    decay = 1 / (max(given.lr or lr, 0.03) * _decay_timescale(epochs, epoch_steps, text, high_lr))
    if continued or given.dropout == 0:  # there is something to keep, or a wish to memorise
        decay = min(decay, 0.03)
    settings = TrainSettings(
        model=model.kind,
        steps=None if given.has_budget else round(float(f"{epochs * max(epoch_steps, 1):.2g}")),
        dropout=dropout,
        batch=chosen.batch,
        bptt=chosen.bptt,
        sampling=model.sampling,
        optimizer=optimizer,
        lr=float(f"{lr:.2g}"),
        clip=0.5,
        weight_decay=0.0 if optimizer == "sgd" else float(f"{decay:.2g}"),
        table_decay=round(min(max(table_share, 0.1), 1), 2),  # small tables cannot memorise
        precision=chosen.precision,
    )
    averaged = optimizer in ("soap", "muon")
    interleaved = on_cpu and model.sampling == "sequential" and not given.sampling
    # Thirty validations get 2.5% of the time. A forward pass costs a third of a step.
    cost = token_cost(model) / 3 / token_cost(model, chosen.sampled)
    return model.sizes().over(settings), Recipe(
        schedule="linear",
        # Averaging takes out the noise that a falling rate would, and a high rate learns more.
        final_rate=0.25 if averaged else 0.0,
        average=0.1 if averaged else 0.0,
        input_dropout=dropout if text.large_vocabulary else 0.0,  # a letter's embedding is small
        sampled_softmax=chosen.sampled,
        validation_tokens=int(min(max(0.025 * (epochs * text.tokens) / 30 / cost, 4096), 65_536)),
        # A stream starts from an empty state, so each gets at least 28 steps of an epoch.
        streams=min(max(int(epoch_steps) // 28, 1), 16) if interleaved else 1,
        unk_replacement=on_cpu and given.dropout != 0 and 0 < text.singletons < text.tokens / 8,
        joint_soap=joint_soap,
    )


def _default_work(text: TextShape) -> float:
    characters = text.tokens * max(math.log2(text.vocabulary) / 6.5, 1)  # a letter has 6.5 bits
    return float(np.interp(characters, list(_WORK), list(_WORK.values())))


def _choose_size(given: TrainSettings, text: TextShape, hardware: Hardware) -> _Candidate:
    sizes = [given.hidden] if given.hidden else _HIDDEN_SIZES
    candidates = [_estimate(hidden, given, text, hardware) for hidden in sizes]
    return next((c for c in candidates[::-1] if _is_worthwhile(c, given, text)), candidates[0])


def _is_worthwhile(candidate: _Candidate, given: TrainSettings, text: TextShape) -> bool:
    """Whether it reads enough tokens for each weight (Hoffmann and others, 2022)."""
    model, weights, hidden = candidate.model, candidate.model.layer_weights, candidate.model.hidden
    # Past five weights to a token it overfits, but a tied table needs 128 units in any case.
    if weights > 5 * text.tokens and not (text.large_vocabulary and hidden <= 128):
        return False
    per_weight = model.tokens_per_weight * (
        0.82 if text.large_vocabulary else 1
    )  # a word says more
    enough = candidate.tokens >= per_weight * math.sqrt(hidden / 256) * weights
    if given.steps or given.epochs:  # then a larger model reads no less, but the user waits longer
        return (enough or hidden <= 128) and candidate.step_seconds < 0.06
    return enough


def _estimate(hidden: int, given: TrainSettings, text: TextShape, hardware: Hardware) -> _Candidate:
    """A larger batch reads tokens faster, so take the largest that leaves enough updates."""
    model = given.kind.sized(replace(given, hidden=hidden), text)
    assert isinstance(model, NetworkArchitecture)
    precision = given.precision
    if precision == "auto":
        precision = "bfloat16" if hardware.bfloat16 and hidden >= model.bfloat16_from else "float32"
    sampled = hardware.device == "cpu" and text.vocabulary > _SAMPLED_VOCABULARY
    bptt = given.bptt or model.sizes().bptt or (32 if text.tokens > 5000 else 16)
    cost, timed_as = token_cost(model, sampled), precision if given.seconds else "float32"
    for batch in [given.batch] if given.batch else _batches(bptt, text, hardware):
        seconds = step_seconds(cost, batch, bptt, hardware, timed_as)
        if given.epochs:
            steps = given.epochs * max(text.tokens / (batch * bptt), 1)
        elif given.seconds:
            steps = given.seconds / (seconds + loose_seconds(model, bptt, hardware))
        else:
            steps = given.steps or max(_default_work(text) / (cost * batch * bptt + _STEP_WORK), 50)
        enough = steps >= model.fewest_steps * min(batch / 64, 4) or (given.steps and batch <= 32)
        if enough and seconds < _MAX_STEP_SECONDS:
            break
    return _Candidate(model, batch, bptt, precision, sampled, seconds, steps * batch * bptt)


def _batches(bptt: int, text: TextShape, hardware: Hardware) -> list[int]:
    """From large to small. An epoch must keep 1.5 steps for each row of the batch, or 400."""
    largest = 128 if hardware.device == "cpu" else 1024
    sizes = [size for size in (1024, 512, 256, 128, 64, 32, 16) if size <= largest]
    fitting = [size for size in sizes if text.tokens / (size * bptt) >= min(1.5 * size, 400)]
    return fitting or [min(max(text.tokens // (bptt * 12), 1), 16)]


def _learning_rate(rule: str, model: NetworkArchitecture, text: TextShape, steps: float) -> float:
    if rule in ("sgd", "adam"):
        return model.sgd_rate if rule == "sgd" else model.usual_adam_rate
    scale = min(max((1500 / steps) ** 0.4, 0.8), 1.7)  # a short run needs a higher rate
    return float(model.matrix_rate * scale * (1.15 if text.large_vocabulary else 1))


def _decay_timescale(epochs: float, epoch_steps: float, text: TextShape, high_lr: bool) -> float:
    """1 / (lr * decay). With decay, the weights are a moving average of so many last updates.

    It is best counted in epochs (Wang and Aitchison, 2024). The more often the text is repeated,
    the shorter it is, down to 0.7 epochs; but a rare word must last until it comes again.
    """
    steps = max(epoch_steps * max(6 / math.sqrt(epochs), 0.7), 80 if text.large_vocabulary else 25)
    # A high rate makes weights grow until updates hardly move them, so it needs more decay.
    share_of_run = 0.17 if text.large_vocabulary else 0.3
    return min(steps, share_of_run * max(epochs * epoch_steps, 1000)) if high_lr else steps


def _dropout(epochs: float, model: NetworkArchitecture, text: TextShape, high_lr: bool) -> float:
    """None in the first few epochs, which are nearly as good as new text (Muennighoff and others,
    2023). Then more for each doubling of the epochs, and sooner for words than for letters."""
    words = text.large_vocabulary
    doublings = math.log2(max(epochs / (model.fresh_epochs / (2 if words else 1)), 1))
    if words and high_lr:  # up to some ten epochs, the stronger decay does a part of the work
        doublings = min(doublings, 1.5 * max(doublings - 1, 0))
    capacity = min(model.parameters / text.tokens, 1) ** 0.5  # a small model cannot overfit
    return round(min((0.13 if words else 0.1) * doublings * capacity, 0.6 if words else 0.5), 2)
