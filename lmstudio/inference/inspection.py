"""Looking inside a model as it reads a text, through whichever protocols it has."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.inference.backpropagation import through_time, whole
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import (
    HEAD,
    CanHold,
    HasAttention,
    HasEmbeddings,
    HasGradients,
    HasUnits,
    Part,
    Parts,
    Recalls,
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
FEATURES = {
    "quotes": mark("Inside quotes"),
    "line": mark("Position in the line"),
    "word": mark("Position in the word"),
    "marked": mark("The text I have selected"),
}
_QUOTED = regex.compile(
    r'"[^"]*"?|„[^“”]*.?|“[^”]*”?|«[^»]*»?|»[^«]*«?|「[^」]*」?|‘.*?(?:’(?!\w)|$)'
)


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


@dataclass(frozen=True, eq=False)
class Attention:
    inspection: Inspection
    tokens: list[str]
    lead: int  # how many of them the model reads before the text
    shares: Floats  # [heads, tokens, tokens]

    def of_head(self, head: int | None, rows: int | slice) -> Floats:
        """With no head, the mean of all."""
        return np.asarray(
            self.shares[:, rows].mean(axis=0) if head is None else self.shares[head, rows]
        )


@dataclass(frozen=True)
class UnitMatch:
    layer: int
    quantity: str
    unit: int
    correlation: float

    @property
    def part(self) -> Part:
        return Part(self.layer, self.quantity, self.unit)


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


def attention_of(inspection: Inspection, layer: int) -> Attention:
    model = inspection.model
    assert isinstance(model.core, HasAttention)
    tokens = model.vocabulary.decode(model.opening) + [span.token for span in inspection.spans]
    shares = model.core.blocks(np.concatenate([model.opening, inspection.ids]), 0)[layer].attention
    assert shares is not None
    return Attention(inspection, tokens, len(model.opening), shares)


def prediction_after(inspection: Inspection, position: int) -> Floats:
    state = [
        {name: values[position] for name, values in layer.items()} for layer in inspection.trace
    ]
    return inspection.model.core.predict(state)


def gradient_by_distance(model: TextModel, text: str) -> Floats:
    ids = model.encode(text[-100 * TOKEN_LIMIT :], closed=False)[-TOKEN_LIMIT:]
    core = model.core
    if not len(ids) or not isinstance(core, HasGradients | Unrolls):
        return np.zeros(0)
    start = core.advance(model.start(), ids[:-GRADIENT_REACH])
    if isinstance(core, Unrolls):
        return whole(through_time(core, start, ids[-GRADIENT_REACH:], None))
    return core.gradient_by_distance(start, ids[-GRADIENT_REACH:])


def feature_values(
    inspection: Inspection, feature: str, marked: tuple[int, int] = (0, 0)
) -> Floats:
    """What a unit might track, at each token. `marked` is a range of characters."""
    text = inspection.text
    last = np.array([max(span.stop - 1, 0) for span in inspection.spans])
    places = np.arange(len(text))
    values = np.zeros(len(text))
    if feature == "marked":
        values[slice(*marked)] = 1
    elif feature == "quotes":
        for match in _QUOTED.finditer(text):  # on from the opening mark, off at the closing one
            closed = len(match[0]) > 1 and match[0][-1] in '"“”»«」’'
            values[match.start() : match.end() - closed] = 1
    else:
        resets = [c == "\n" if feature == "line" else not regex.match(r"[\w']", c) for c in text]
        values += places - np.maximum.accumulate(np.where(resets, places, -1))
    return np.asarray(values[last])


def find_units(inspection: Inspection, target: Floats, most: int = 30) -> list[UnitMatch]:
    """The units whose value goes most closely with `target`, or most closely against it."""
    if np.ptp(target) == 0:
        raise StudioError(
            tr("That never changes in this text, so no unit can be seen to track it."),
            tr("Use a text that has some of each, or select a part of it."),
        )
    wanted = (target - target.mean()) / target.std()
    matches = []
    for layer, quantities in enumerate(inspection.trace):
        for name, values in quantities.items():
            centred = values - values.mean(axis=0, dtype=np.float64)
            correlations = wanted @ centred / (len(wanted) * np.maximum(centred.std(axis=0), 1e-6))
            matches += [
                UnitMatch(layer, name, unit, r) for unit, r in enumerate(correlations.tolist())
            ]
    return sorted(matches, key=lambda match: -abs(match.correlation))[:most]
