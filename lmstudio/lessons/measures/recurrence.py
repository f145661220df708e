"""The recurrent network: its state, its step, its batches, and what it can learn by heart."""

import numpy as np

from lmstudio.base.display import perplexity
from lmstudio.base.tasks import finish
from lmstudio.inference.copying import copied_share, find_copies
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.lessons.product import last_step
from lmstudio.runs.texts import training_text


@measure
def against_counts(seen: Evidence) -> Facts:
    """With the figures that the curve's level lines have."""
    run = seen.run()
    lines = {each.order: perplexity(run.baseline_loss(each)) for each in run.baselines}
    named = {"uniform": lines[0], "bigram": lines[2], "trigram": lines[3]}
    return {"network": seen.perplexity(), "counts": min(lines.values()), **named}


@measure
def against_a_window(seen: Evidence) -> Facts:
    networks = {"window": seen.perplexity("window"), "recurrent": seen.perplexity("tanh")}
    return networks | {"bigram": against_counts(seen)["bigram"]}


@measure
def weights(seen: Evidence) -> Facts:
    """Beside the entries of a table of all 6-grams."""
    size = len(seen.model("tanh").vocabulary)
    return {"weights": seen.model("tanh").size, "size": size, "table": size**6}


@measure
def two_products(seen: Evidence) -> Facts:
    step = last_step(seen.model("tiny"), seen.text)
    parts = {"sum": step.two_products, "input": step.x @ step.w_xh, "state": step.h @ step.w_hh}
    return {name: round(float(values[0]), 2) for name, values in parts.items()}


@measure
def one_product(seen: Evidence) -> Facts:
    step = last_step(seen.model("tiny"), seen.text)
    gap = float(np.abs(step.one_product - step.two_products).max())
    return {"first": round(float(step.one_product[0]), 2), "gap": gap}


@measure
def batches(seen: Evidence) -> Facts:
    """Of 2 rows of 6 steps. The last token is only ever a label."""
    tokens = len(seen.corpus.ids)
    return {"batches": (tokens - 1) // 12, "tokens": tokens}


@measure
def memorised(seen: Evidence) -> Facts:
    return {
        "best": seen.perplexity(),
        "last": perplexity(seen.saved(checkpoint="latest").origin.valid_loss or 0),
        "trained": seen.perplexity(part="train"),
        "vocabulary": len(seen.model().vocabulary),
    }


@measure
def copied(seen: Evidence) -> Facts:
    saved = seen.saved("by_heart", "latest")
    ids, dataset = saved.model.encode(seen.text, closed=False), finish(training_text(saved))
    assert dataset
    return {"copied": 100 * copied_share(finish(find_copies(ids, dataset)), len(ids))}


@measure
def without_context(seen: Evidence) -> Facts:
    random, sequential = (seen.perplexity(key, "train") for key in ("by_heart_random", "by_heart"))
    return {"random": random, "sequential": sequential}
