"""Kneser-Ney's two ideas, and what the reserved tokens do to a probability."""

import math
from dataclasses import replace

from lmstudio.base.tasks import finish
from lmstudio.inference.chain_rule import explain_sentences
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.models.counts.model import NgramModel
from lmstudio.runs.judging import rank_models
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.text.vocabulary import BOS, EOS, PAD


def _counts(seen: Evidence) -> NgramModel:
    core = seen.model().core
    assert isinstance(core, NgramModel)
    return core


@measure
def discount(seen: Evidence, rare: str, common: str) -> Facts:
    """What two n-grams of the highest order lose, and which percentage of its count that is."""
    core, facts = _counts(seen), dict[str, float]()
    for name, gram in (("rare", rare), ("common", common)):
        *context, last = seen.model().encode(gram, closed=False).tolist()
        tokens, counts = core.followers(tuple(context))
        count = int(counts[tokens == last].sum())
        taken = core.smoothed[-1].discounts[min(count, 3)]
        facts |= {f"{name}_loses": taken, name: count, f"{name}_share": 100 * taken / max(count, 1)}
    return facts


@measure
def continuations(seen: Evidence, tied: str, free: str) -> Facts:
    """Of two tokens, with which the two typed lines end."""
    model, core = seen.model(), _counts(seen)
    lines, words = finish(explain_sentences(model, seen.screen.typed)), core.levels[0]
    first, second = model.vocabulary.encode([tied, free]).tolist()
    followers, _ = core.followers((lines[0].factors[-2].id,))
    return {
        "free_after": int(words.histories[second]),
        "tied_after": int(words.histories[first]),
        "free_count": int(words.counts[second]),
        "tied_count": int(words.counts[first]),
        "times": math.exp(lines[0].score.nats - lines[1].score.nats),
        "seen": len({first, second} & set(followers.tolist())),
    }


@measure
def pruning_gain(seen: Evidence) -> Facts:
    """As the leaderboard has the runs `pruned` and `full`."""
    saved = {key: seen.saved(key) for key in ("pruned", "full")}
    models = [replace(each, origin=replace(each.origin, name=key)) for key, each in saved.items()]
    board, _ = finish(rank_models(models, Source(), TextOptions()))
    rows, facts = {row["name"]: row for row in board.summary()["models"]}, dict[str, float]()
    for key, row in ((key, rows[key]) for key in saved):
        facts |= {key: row["perplexity"], f"{key}_unknown": 100 * row["unknown_rate"]}
        facts[f"{key}_rank"] = row["rank"] or 0
    return facts


@measure
def reserved(seen: Evidence) -> Facts:
    index, counts = seen.corpus.vocabulary.index, seen.corpus.counts
    uses = {token.strip("<>"): int(counts[index[token]]) for token in (EOS, PAD, BOS)}
    return {"id": index[EOS], **uses}


@measure
def endings(seen: Evidence) -> Facts:
    """Of a line that breaks off, and of the same line whole."""
    broken, whole = finish(explain_sentences(seen.model(), seen.screen.typed))
    return {
        "whole": whole.factors[-1].probability,
        "broken": broken.factors[-1].probability,
        "times": math.exp(broken.score.nats - whole.score.nats),
    }
