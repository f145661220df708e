"""One plain sentence about how a run is going, with what to do about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from lmstudio.base.display import figure, perplexity
from lmstudio.base.language import listed, mark, sentences, tr
from lmstudio.models.mixture.weighing import Weighing
from lmstudio.training.records import Point

_FEWEST_STEPS = 30  # until then the learning rate may still be warming up
_MANY_PASSES = 10  # after these, more of the same gains little
_RISE = 0.04  # nats above the best held-out loss
_BLOWN_UP = 0.3  # nats above the untrained loss
_BY_HEART = 0.25  # nats
_SENTENCES = {
    "starting": mark("Too early to say: it has taken only a few steps."),
    "improving": mark("Still improving: more training should lower the perplexity."),
    "levelled": mark("Levelled off: to go lower, try more text or a larger model."),
    "stuck": mark("No better than at the start: try another learning rate."),
    "overfitting": mark(
        "Overfitting: it is getting worse on unseen text, so the best checkpoint is kept; add "
        "text or dropout, or use a smaller model."
    ),
    "memorised": mark(
        "Memorised: by its last step, perplexity is {train} on the training text but {now} on "
        "unseen text. The best checkpoint is kept; use more text."
    ),
    "blown": mark(
        "It blew up: it is now far worse than before any training, so the best checkpoint is "
        "kept; lower the learning rate or turn clipping on."
    ),
    "diverged": mark(
        "Diverged: the loss exploded, so the last good weights were kept; lower the learning "
        "rate or turn clipping on."
    ),
}


@dataclass(frozen=True)
class Diagnosis:
    verdict: str  # a key of _SENTENCES, unless there is no curve to judge
    sentence: str
    longer: bool = False  # it has ended behind counting, and more training may help


def recent_train_loss(history: Sequence[Point]) -> float | None:
    """The mean over the last twentieth of the steps, since single points are noisy."""
    points = [point for point in history if point.train_loss is not None]
    recent = [p.train_loss or 0.0 for p in points if p.step >= 0.95 * points[-1].step]
    return fmean(recent) if recent else None


def diagnose(history: Sequence[Point], diverged: bool = False) -> Diagnosis:
    valid = [(point.step, point.valid_loss) for point in history if point.valid_loss is not None]
    train, now = recent_train_loss(history), valid[-1][1] if valid else 0
    verdict = "diverged" if diverged else _verdict(valid or [(0, 0)], train)
    figures = {"train": figure(perplexity(train or 0)), "now": figure(perplexity(now))}
    return Diagnosis(verdict, tr(_SENTENCES[verdict], **figures))


def _verdict(valid: list[tuple[int, float]], train: float | None) -> str:
    """From the held-out curve's steps and losses, and the recent training loss."""
    (first_step, untrained), (steps, now) = valid[0], valid[-1]
    if train is not None and min(now, train) > untrained + _BLOWN_UP:
        return "blown"
    if len(valid) < 3 or train is None:
        return "starting"
    if train < 0.7 and now - train > 1:
        return "memorised"
    best, lately = min(loss for _, loss in valid), min(now, valid[-2][1])
    # One bad point may be noise, unless the training text is by now much the easier.
    if (now if train < best else lately) - best > _RISE:
        return "overfitting"
    if steps < _FEWEST_STEPS:
        return "starting"
    earlier = min(loss for step, loss in valid if step <= max(0.7 * steps, first_step))
    if earlier - lately > 0.01:
        return "improving"
    return "stuck" if best > untrained - 0.01 else "levelled"


def explain_defeat(found: Diagnosis, passes: float) -> Diagnosis:
    """Why a finished run is above the best counting line."""
    if found.verdict in ("blown", "memorised", "overfitting"):  # these say why already
        return found
    flat = found.verdict in ("levelled", "stuck")
    if passes >= _MANY_PASSES:
        sentence = tr(
            "Counting wins here: after {passes:,.0f} passes, the text or the model is too "
            "small. Try more text, or a mix with counts.",
            passes=passes,
        )
    elif flat:
        sentence = tr(
            "Counting wins here: the curve has levelled off above it. Train longer, or try a "
            "larger model or another learning rate."
        )
    else:
        sentence = tr("Counting wins so far: training ended while the network was still learning.")
    return Diagnosis(found.verdict, sentence, longer=passes < _MANY_PASSES or not flat)


def diagnose_mixture(weighing: Weighing) -> Diagnosis:
    losses = weighing.loss, weighing.network_loss, weighing.counts_loss
    mixed, network, counts = (figure(perplexity(loss)) for loss in losses)
    memory = tr(
        "A memory of what it has just read has {share:.0%} of the weight.", share=weighing.memory
    )
    sentence = tr(
        "Mixed: with {weight:.0%} of the weight on the network, perplexity is {mixed}. Alone, "
        "the network has {network} and counts have {counts}.",
        weight=weighing.weight,
        mixed=mixed,
        network=network,
        counts=counts,
    )
    return Diagnosis("mixed", sentences(sentence, memory) if weighing.memory else sentence)


def diagnose_teaching(history: Sequence[Point], finished: bool) -> Diagnosis:
    """Facts are learnt by heart on purpose, so a rising held-out loss is no fault here."""
    losses = [point.train_loss for point in history if point.train_loss is not None]
    if not losses:
        return Diagnosis("starting", tr(_SENTENCES["starting"]))
    now = fmean(losses[-(len(losses) // 10 + 1) :])
    train = figure(perplexity(now))
    if not finished:
        sentence = tr(
            "Learning: perplexity on the answers that it is taught is {train}.", train=train
        )
    elif now > losses[0] + _BLOWN_UP:
        sentence = tr(
            "It blew up: it is now worse than before any training. Lower the learning rate."
        )
    elif now < _BY_HEART:
        sentence = tr("Taught: it knows its answers, at a perplexity of {train}.", train=train)
    else:
        sentence = tr(
            "Partly taught: perplexity on its answers is {train}, and 1 would be word for word. "
            "Train longer if it should know them by heart.",
            train=train,
        )
    return Diagnosis("taught", sentence, longer=finished and _BY_HEART <= now <= losses[0])


def standing(loss: float, baselines: Mapping[str, float]) -> str:
    """Which of the counting baselines a loss has passed, given their losses on the same text."""
    if not baselines:
        return ""
    passed = [name for name, level in baselines.items() if loss < level]
    if len(passed) == len(baselines):
        return tr("It has passed every baseline, up to the {best}.", best=passed[-1])
    # Its figure stands beside the curves, which may score only a part of the held-out text.
    _, target = max((level, name) for name, level in baselines.items() if loss >= level)
    if not passed:
        return tr("It has passed no baseline yet; the first is {target}.", target=target)
    return tr("It has passed {names}; next is {target}.", names=listed(passed), target=target)
