"""Inside a network: its shapes, its embeddings, its gates, and one token's gradient."""

import math

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.display import perplexity
from lmstudio.base.tasks import finish
from lmstudio.inference.backwards import gradient_flow
from lmstudio.inference.embedding_map import embeddings_of, nearest
from lmstudio.inference.holding import text_perplexity, with_holds
from lmstudio.inference.inspection import inspect_text
from lmstudio.inference.next_token import reread
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.models.protocol import Hold, Part, Unrolls


@measure
def output_matrix(seen: Evidence) -> Facts:
    core = seen.model().core
    assert isinstance(core, Unrolls)
    rows, columns = dict(core.equations().matrices)["W_hq"]
    return {"numbers": rows * columns, "hidden": rows, "vocabulary": columns}


@measure
def kinship(seen: Evidence, token: str, kin: str) -> Facts:
    """The cosine of two embeddings, the place of `kin` among the nearest, and how it began."""
    saved = seen.saved()
    one, other = saved.model.vocabulary.encode([token, kin]).tolist()

    def cosine(vectors: Floats | Ints) -> float:
        pair = vectors[[one, other]].astype(float)
        return float(pair[0] @ pair[1] / np.linalg.norm(pair, axis=1).prod())

    ranked = [one, *nearest(saved.model, one, len(saved.model.vocabulary))[0].tolist()]
    facts = {"cosine": cosine(embeddings_of(saved.model)), "place": ranked.index(other)}
    return facts | ({"at_first": cosine(saved.snapshots[0])} if saved.snapshots else {})


@measure
def cell_update(seen: Evidence) -> Facts:
    """At the last token, in the selected unit."""
    trace = inspect_text(seen.model(), seen.screen.typed).trace[0]
    own = {name: values[:, seen.screen.controls["inspect.unit"]] for name, values in trace.items()}
    now = {"new": "cell", "f": "forget_gate", "i": "input_gate", "g": "candidate"}
    return {name: float(own[key][-1]) for name, key in now.items()} | {
        "old": float(own["cell"][-2])
    }


@measure
def gates_held(seen: Evidence) -> Facts:
    """The typed text's perplexity, with each gate shut and open."""
    model, facts = seen.model(), dict[str, float]()
    holds = {"whole": list[Hold]()} | {
        f"{gate}_{state}": [Hold(Part(0, f"{gate}_gate", None), value)]
        for gate in ("forget", "input", "output")
        for value, state in enumerate(("shut", "open"))
    }
    for name, own in holds.items():
        reading = reread(with_holds(model, own), model.encode(seen.screen.typed, closed=False))
        facts[name] = text_perplexity(finish(reading).log_probs)
    return facts | {"vocabulary": len(model.vocabulary)}


@measure
def gradient_back(seen: Evidence, before: int = 0) -> Facts:
    """Of the chosen token, at the hidden state before it and at the first. And the same for the
    token that stands `before` it."""
    inspection = inspect_text(seen.model(), seen.screen.typed)
    position = seen.screen.controls["inspect.position.view"]
    own, other = (gradient_flow(inspection, position - back) for back in (0, before))
    return {
        "nearest": float(own.norms["hidden"][0]),
        "farthest": float(own.norms["hidden"][-1]),
        "chance": 100 * math.exp(-own.loss),
        "other": float(other.norms["hidden"][0]),
        "other_chance": 100 * math.exp(-other.loss),
    }


@measure
def both_curves(seen: Evidence, **runs: str) -> Facts:
    """Each run's best held-out perplexity, and its last on the held-out and the training text."""
    facts: Facts = {}
    for name, key in runs.items():
        last = [point.valid_loss for point in seen.run(key).history() if point.valid_loss][-1]
        facts |= {name: seen.perplexity(key), f"{name}_last": perplexity(last)}
        facts[f"{name}_training"] = seen.perplexity(key, "train")
    return facts


@measure
def beside_the_bigram(seen: Evidence, **runs: str) -> Facts:
    counted = {each.order: perplexity(each.loss) for each in seen.run().baselines}
    found = {name: seen.perplexity(key) for name, key in runs.items()}
    return found | {"bigram": counted[2], "unigram": counted[1]}
