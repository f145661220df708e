"""Finding the units that follow a property of the text, such as being inside quotation marks."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import regex

from lmstudio.base.arrays import Floats
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.inspection import TOKEN_LIMIT, Inspection, inspect_text
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings, write_text
from lmstudio.models.protocol import HasUnits, Part, Trace
from lmstudio.text.corpus import Corpus

FEATURES = {
    "quotes": mark("Inside quotes"),
    "line": mark("Position in the line"),
    "word": mark("Position in the word"),
    "marked": mark("The text I have selected"),
}
# In a few lines, one of a thousand units goes with any property by chance.
_STRETCHES = 8
_PAIRS = {'"(?![\\s,.])': '"', "„": "“”", "“": "”", "«": "»", "»": "«", "「": "」", "『": "』"}
_QUOTED = regex.compile(  # a quotation ends with its paragraph at the latest
    "|".join(rf"{a}(?:(?!\n\s*\n)[^{b}])*(?P<end>[{b}])?" for a, b in _PAIRS.items())
    + r"|‘.*?(?:(?P<end>’)(?![^\W\p{Han}\p{Hiragana}\p{Katakana}])|$)",
    regex.MULTILINE,
)


class Match(NamedTuple):
    part: Part
    correlation: float
    value: float  # its mean where the property is above its own mean, as inside quotes


class Search(NamedTuple):
    matches: list[Match]
    tokens: int  # that were read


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
            values[match.start() : match.end() - bool(match["end"])] = 1
    else:
        resets = [c == "\n" if feature == "line" else not regex.match(r"[\w'’]", c) for c in text]
        values += places - np.maximum.accumulate(np.where(resets, places, -1))
    return np.asarray(values[last])


def search_units(model: TextModel, feature: str, corpus: Corpus | None) -> Task[Search]:
    """In stretches from all over the model's text, or without that in what it writes itself."""
    if not isinstance(model.core, HasUnits):
        raise StudioError(
            tr("This model has no units to search."), tr("Choose a network of yours.")
        )
    if feature not in (offered := list(FEATURES)[:-1]):
        raise StudioError(tr("Only these can be tracked: {names}.", names=", ".join(offered)))
    texts = _stretches(corpus) if corpus else []
    for seed in range(0 if corpus else _STRETCHES):
        settings = SampleSettings(length=TOKEN_LIMIT, seed=seed)
        texts.append((yield from write_text(model, "", settings)))
    inspections = (inspect_text(model, text) for text in texts if len(model.encode(text, False)))
    return (yield from rank_units((one.trace, feature_values(one, feature)) for one in inspections))


def rank_units(passages: Iterable[tuple[Trace, Floats]], most: int = 30) -> Task[Search]:
    """By the correlation with a target at each token. Of each passage only sums are kept."""
    sums: dict[tuple[int, str], Any] = defaultdict(float)
    targets: list[Floats] = [np.zeros(0)]
    for trace, target in passages:
        targets.append(target)
        factors = np.array([np.ones(len(target)), target, target > target.mean()])
        for layer, quantities in enumerate(trace):
            for name, values in quantities.items():
                squares = np.square(values, dtype=np.float64).sum(axis=0)
                sums[layer, name] += np.vstack([factors @ values, squares])
        yield Progress(tr("Searching the units"), (len(targets) - 1) / _STRETCHES)
    whole, matches = np.concatenate(targets), []
    if not (high := sum(np.count_nonzero(each > each.mean()) for each in targets[1:])):
        raise StudioError(
            tr("That never changes in this text, so no unit can be seen to track it."),
            tr("Type a text that has some of each, and select a part of it."),
        )
    for (layer, name), own in sums.items():
        mean, product, when_high, square = own / len(whole)
        spread = np.sqrt(np.maximum(square - mean**2, 1e-12)) * whole.std()
        figures = np.array(
            [(product - mean * whole.mean()) / spread, when_high * len(whole) / high]
        )
        matches += [Match(Part(layer, name, n), *each) for n, each in enumerate(figures.T.tolist())]
    return Search(sorted(matches, key=lambda match: -abs(match.correlation))[:most], len(whole))


def _stretches(corpus: Corpus) -> list[str]:
    """Each begins with a line, and is longer than what is inspected of it."""
    total, texts = len(corpus.ids), []
    count = min(max(total // TOKEN_LIMIT, 1), _STRETCHES)
    for place in (total * n // count for n in range(count)):
        block = corpus.block_at(place)
        first, stop = corpus.block_starts[block : block + 2]
        text = corpus.blocks[block].text
        about = len(text) * (place - first) // (stop - first)
        text = text[text.rfind("\n", max(about - 2000, 0), about) + 1 or about :]
        while len(text) < 8 * TOKEN_LIMIT and (block := block + 1) < len(corpus.blocks):
            text += "\n" * corpus.blocks[block - 1].closed + corpus.blocks[block].text
        texts.append(text[: 8 * TOKEN_LIMIT])
    return texts
