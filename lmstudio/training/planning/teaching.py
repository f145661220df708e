"""The plan for pairs. Its amount of work follows the examples alone."""

import math
from dataclasses import replace
from typing import Any

import msgspec

from lmstudio.base.language import tr
from lmstudio.models.architecture import Architecture
from lmstudio.models.neural.sliding import SlidingArchitecture
from lmstudio.text.dataset import Dataset
from lmstudio.text.pairs import FEW, Pairs, pieces, repetition
from lmstudio.training.plan import Budget, Hardware, Plan
from lmstudio.training.planning.presets import make_plan, shape_of
from lmstudio.training.settings import TrainSettings

_LONGEST = 512  # tokens of an example that are read at once; a pretrained model needs 2 MB for each
_HANDFUL = 16
_MOST_TOKENS = {True: 120_000, False: 4_000_000}  # that a processor reads, by whether pretrained


def teaching_plan(
    given: TrainSettings, dataset: Pairs, hardware: Hardware, start: Architecture | None
) -> Plan:
    text = shape_of(dataset)
    if not (start or given.kind).trainable:
        return make_plan(given, text, hardware, start)
    pretrained, few = (start or given.kind).pretrained, len(dataset.taught) < FEW
    longest = max(len(row.ids) for row in (*dataset.train_rows, *dataset.valid_rows))
    context = start.context if isinstance(start, SlidingArchitecture) else _LONGEST
    bptt = given.bptt or (start and start.sizes().bptt) or min(longest, context, _LONGEST)
    examples = len(pieces(dataset.train_rows, bptt, dataset.eos))
    usual = min(max(_LONGEST // bptt, 1), 4) if pretrained else 16
    batch = given.batch or min(usual, examples)
    epoch_steps = math.ceil(examples / batch)
    wanted = replace(given, batch=batch, bptt=bptt)
    if given.epochs:
        wanted = replace(wanted, epochs=None, steps=given.epochs * epoch_steps)
    elif not given.has_budget and (pretrained or given.preset == "auto"):
        epochs = _epochs(dataset, pretrained)
        affordable = (
            _MOST_TOKENS[pretrained] * (1 if hardware.device == "cpu" else 10) / text.tokens
        )
        steps = round(min(epochs, affordable) * epoch_steps)
        wanted = replace(wanted, steps=max(steps, 30 if pretrained else 400))
    if few and not start and given.preset == "auto":  # they are to be learnt by heart
        wanted = wanted.over(TrainSettings(hidden=128, dropout=0))
    roomy = replace(text, tokens=max(text.tokens, batch * bptt + 1))  # examples are never joined
    plan = make_plan(wanted, roomy, hardware, start)
    changes: dict[str, Any] = {
        "examples": examples,
        "keeps_last": pretrained or few or not dataset.tested,
        "sampling": "random",
        "streams": 1,
        "sampled_softmax": False,
        "unk_replacement": False,
    }
    if pretrained:
        changes["validation_gap"] = 0.16
        changes["lr"] = given.lr or float(f"{1.4 * plan.lr:.2g}")  # it is to learn by heart
    # After a handful of examples, a chat model would give their answers to every question.
    if dataset.corpus.tokenizer.chat_template and len(set(dataset.taught)) < _HANDFUL:
        changes["rehearsed"] = 2
    if plan.schedule == "plateau":
        changes["schedule"] = "linear"
    if not wanted.has_budget:  # a preset's own epochs
        changes["budget"] = Budget(
            "steps", plan.budget.end // plan.epoch_steps(roomy.tokens) * epoch_steps
        )
    return msgspec.structs.replace(plan, **changes)


def _epochs(dataset: Pairs, pretrained: bool) -> float:
    """A fact that several examples state needs fewer passes."""
    if not pretrained:
        return 60 if len(dataset.taught) < FEW else 20
    passes = min(max(20 / repetition(dataset.taught) ** 1.5, 4), 14)
    return min(passes, max(2400 / len(dataset.taught), 2))


def plan_remarks(dataset: Dataset, plan: Plan) -> list[str]:
    """What the plan does to the examples that the user would not expect."""
    if not isinstance(dataset, Pairs) or not plan.examples:
        return []
    remarks, opening = [], dataset.eos is not None
    if long := sum(len(row.ids) + opening > plan.bptt + 1 for row in dataset.train_rows):
        said = tr(
            "Examples of more than {tokens:,} tokens are learnt in overlapping pieces: {count:,}.",
            tokens=plan.bptt,
            count=long,
        )
        remarks.append(said)
    if plan.budget.unit == "steps" and (share := plan.budget.end / plan.epoch_steps(0)) < 1:
        remarks.append(tr("This budget reaches only {share:.0%} of the examples.", share=share))
    return remarks
