"""Beyond the chapter: the code itself, and the models that came after."""

from lmstudio.base.tasks import finish
from lmstudio.inference.inspection import attention_of, inspect_text
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.lessons.surprise import bits_by_word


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
    return {key: finish(bits_by_word(seen.model(key), seen.text)).sum() for key in keys}


@measure
def attended(seen: Evidence) -> Facts:
    attention = attention_of(inspect_text(seen.model("transformer"), seen.screen.typed), 0)
    shares = 100 * attention.of_head(None, -1)
    return {"itself": float(shares[-1]), "others": float(shares[:-1].sum())}
