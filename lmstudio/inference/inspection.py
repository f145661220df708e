"""Looking inside a model as it reads a text, through whichever protocols it has."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.inference.backpropagation import through_time, whole
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import (
    HEAD,
    CanHold,
    HasEmbeddings,
    HasGradients,
    HasUnits,
    Part,
    Parts,
    Recalls,
    State,
    Trace,
    Unrolls,
)
from lmstudio.text.tokenizers.protocol import Span

TOKEN_LIMIT = 1000
GRADIENT_REACH = 100  # tokens
QUANTITIES = {"hidden": mark("Hidden"), "cell": mark("Cell"), "candidate": mark("Candidate")}
GATES = {
    "input_gate": mark("Input gate"),
    "forget_gate": mark("Forget gate"),
    "output_gate": mark("Output gate"),
}
GATES |= {"reset_gate": mark("Reset gate"), "update_gate": mark("Update gate")}
QUANTITIES |= GATES | {HEAD: mark("Head")}


class Recollection(NamedTuple):
    votes: Floats  # [tokens, tokens] after each token, those for each earlier one to come again
    weights: Floats  # [tokens, 3] of the network, the counts and the memory


@dataclass(frozen=True, eq=False)
class Inspection:
    model: TextModel
    text: str
    spans: list[Span]
    ids: Ints
    trace: Trace  # empty if the model has no units to show
    cut: bool  # whether the text was longer than the limit
    recall: Recollection | None = None  # if the model has a memory

    def state_before(self, position: int) -> State:
        """Of a model that `Unrolls`, whose trace has all its states. Nothing is read again."""
        if not position:
            return self.model.start()
        return [{name: rows[position - 1] for name, rows in own.items()} for own in self.trace]


def inspect_text(model: TextModel, text: str) -> Inspection:
    core = model.core
    if not isinstance(core, HasEmbeddings | Recalls):
        raise StudioError(
            tr("This model has no hidden state or embeddings to look at."),
            tr("Choose a network. The Evaluate tab shows the working of a count model."),
        )
    spans, ids = model.read(text[: 100 * TOKEN_LIMIT], closed=False)
    if not spans:
        raise StudioError(tr("Type some text to see what the network does with it."))
    trace = core.trace(model.start(), ids[:TOKEN_LIMIT]) if isinstance(core, HasUnits) else []
    recall = None
    if isinstance(core, Recalls):
        votes, weights = core.recall(np.concatenate([model.opening, ids[:TOKEN_LIMIT]]))
        lead = len(model.opening)
        recall = Recollection(votes[lead:, lead:], weights[lead:])
    if not all(np.isfinite(x).all() for x in recall or [layer["hidden"] for layer in trace]):
        raise StudioError(
            tr("This network's state overflows on this text."), tr("Try a shorter one.")
        )
    cut = len(ids) > TOKEN_LIMIT
    return Inspection(model, text, spans[:TOKEN_LIMIT], ids[:TOKEN_LIMIT], trace, cut, recall)


def parts_of(inspection: Inspection) -> Parts:
    """All that can be looked at or held."""
    core = inspection.model.core
    parts = {
        layer: {name: values.shape[1] for name, values in quantities.items()}
        for layer, quantities in enumerate(inspection.trace)
    }
    for layer, sizes in (core.holdable() if isinstance(core, CanHold) else {}).items():
        parts[layer] = parts.get(layer, {}) | sizes
    return parts


def values_of(inspection: Inspection, part: Part) -> Floats | None:
    """All the units of the part's quantity, [tokens, units], if they were traced."""
    trace = inspection.trace
    return trace[part.layer].get(part.quantity) if part.layer < len(trace) else None


def quantity_name(name: str) -> str:
    """A cell that the user typed may have names of its own."""
    return tr(QUANTITIES[name]) if name in QUANTITIES else name


def part_name(part: Part, with_layer: bool = True) -> str:
    layer, quantity, unit = part
    name = quantity_name(quantity).lower() if quantity in QUANTITIES else quantity
    name = tr("{name} (all)", name=name) if unit is None else f"{name} {unit + (quantity == HEAD)}"
    return tr("layer {layer}, {unit}", layer=layer + 1, unit=name) if with_layer else name


def recalled_places(inspection: Inspection, position: int) -> list[tuple[float, str, str]]:
    """The places with 1% of the votes or more: the vote, the text up to there, and what came."""
    assert inspection.recall
    votes, places = inspection.recall.votes[position], []
    for n in np.argsort(-votes, kind="stable")[: np.count_nonzero(votes >= 0.01)].tolist():
        start = inspection.spans[n].start
        before = "…" * (start > 30) + inspection.text[max(start - 30, 0) : start]
        places.append(
            (float(votes[n]), before.replace("\n", visible("\n")), inspection.spans[n].token)
        )
    return places


def prediction_after(inspection: Inspection, position: int) -> Floats:
    return inspection.model.core.predict(inspection.state_before(position + 1))


def gradient_by_distance(model: TextModel, text: str) -> Floats:
    ids = model.encode(text[-100 * TOKEN_LIMIT :], closed=False)[-TOKEN_LIMIT:]
    core = model.core
    if not len(ids) or not isinstance(core, HasGradients | Unrolls):
        return np.zeros(0)
    start = core.advance(model.start(), ids[:-GRADIENT_REACH])
    if isinstance(core, Unrolls):
        return whole(through_time(core, start, ids[-GRADIENT_REACH:], None))
    return core.gradient_by_distance(start, ids[-GRADIENT_REACH:])
