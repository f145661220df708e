"""Beyond the chapter: the code itself, and the models that came after."""

import numpy as np

from lmstudio.base.tasks import finish
from lmstudio.inference.inspection import inspect_text
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.lessons.surprise import bits_by_word
from lmstudio.models.protocol import HasAttention


@measure
def tokens_read(seen: Evidence) -> Facts:
    manifest = seen.run("tanh").manifest
    tokens = manifest.latest.step * manifest.plan.batch * manifest.plan.bptt
    return {"tokens": tokens, "passes": tokens / manifest.corpus.train_tokens}


@measure
def window_inputs(seen: Evidence) -> Facts:
    model = seen.run("window").manifest.plan.neural
    window = model.reach or 0
    return {"inputs": window * model.embedding, "window": window, "embedding": model.embedding}


@measure
def attention_scores(seen: Evidence) -> Facts:
    steps = seen.run("transformer").manifest.plan.bptt
    return {"scores": steps**2, "steps": steps}


@measure
def sentence_bits(seen: Evidence, keys: list[str]) -> Facts:
    """In all, and for the last word. The first model is also set against the last, word by word."""
    bits = {key: finish(bits_by_word(seen.model(key), seen.text)) for key in keys}
    own, other = bits[keys[0]], bits[keys[-1]]
    return {
        **{key: each.sum() for key, each in bits.items()},
        **{f"{key}_last": each[-1] for key, each in bits.items()},
        "cheapest": own.min(),
        "dearer": int((own > other).sum()),
    }


@measure
def attended(seen: Evidence) -> Facts:
    """Where the last token looks in the first layer, in percent and by the mean of the heads."""
    model = seen.model("transformer")
    ids = np.concatenate([model.opening, inspect_text(model, seen.screen.typed).ids])
    assert isinstance(model.core, HasAttention)
    attention = model.core.blocks(ids, 0)[0].attention  # [heads, tokens, tokens]
    assert attention is not None
    shares = 100 * attention[:, -1].mean(axis=0)
    return {"itself": float(shares[-1]), "others": float(shares[:-1].sum())}
