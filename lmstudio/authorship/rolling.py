"""A verdict as it rolls through its text, and the passages that speak most for each candidate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmstudio.authorship.verdict import Attribution, Verdict
from lmstudio.base.arrays import Floats
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.stats.delta import Text

LEADING = 5  # candidates; the rest are too far to follow
_WINDOWS, _WIDTHS = 50, (150, 2500)  # in tokens; a window is a fifth of the text, within these
_PASSAGES, _PASSAGE = 400, 120
_EACH = 4  # passages for each candidate


class Evidence(NamedTuple):
    author: int
    lead: float  # how much nearer to them than to the next of the leading candidates
    through: float  # how far into the text, from 0 to 1
    text: Text
    written: str


@dataclass(frozen=True, eq=False)
class Rolling:
    authors: list[int]  # the leading ones, nearest first
    windows: list[Text]
    through: Floats  # [windows] the middle of each, from 0 to 1
    distances: Floats  # [windows, authors]
    passages: list[Evidence]

    @property
    def leads(self) -> Floats:
        """[windows, authors] above 0 for the nearest only."""
        return _leads(self.distances)


def roll(found: Attribution, verdict: Verdict) -> Task[Rolling]:
    whole, authors = verdict.text, verdict.ranking[:LEADING]
    windows = whole.pieces(int(np.clip(whole.size // 5, *_WIDTHS)), _WINDOWS)
    short = whole.pieces(_PASSAGE, int(np.clip(whole.size // _PASSAGE, 1, _PASSAGES)))
    distances = (yield from found.method.distances(windows))[:, found.rule, authors]
    leads = _leads((yield from found.method.distances(short))[:, found.rule, authors])

    def through(text: Text) -> float:
        return (text.start + text.size / 2 - whole.start) / whole.size

    passages = []
    for author, own in zip(authors, leads.T, strict=True):
        for n in (n for n in np.argsort(-own)[:_EACH] if own[n] > 0):
            yield Progress(tr("Gathering the passages"))
            written = " ".join(whole.corpus.passage(short[n].start, short[n].stop).split())
            written = written.lstrip(".,;:!?。，；：！？ ")
            passages.append(Evidence(author, float(own[n]), through(short[n]), short[n], written))
    middles = np.array(list(map(through, windows)))
    return Rolling(authors, windows, middles, distances, passages)


def _leads(distances: Floats) -> Floats:
    nearest, second = np.sort(distances, axis=1).T[:2, :, None]
    return np.asarray(np.where(distances == nearest, second, nearest) - distances)
