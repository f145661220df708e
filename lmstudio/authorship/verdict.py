"""The verdict on each text of unknown author, and how far the method can be trusted."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmstudio.authorship.by_delta import by_delta
from lmstudio.authorship.by_models import ByModels
from lmstudio.authorship.known import Known, Method
from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.language import sentences, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.stats.delta import Text

_PIECES = 300  # that are cut from the known documents, to test the method on short texts
_FEWEST = 4  # tested texts, to say how far an author's own may lie


class Trial(NamedTuple):
    """Known texts, each judged while it was left out."""

    authors: Ints  # [texts]
    distances: Floats  # [texts, candidates]

    @property
    def right(self) -> int:
        return int((self.distances.argmin(axis=1) == self.authors).sum())

    @property
    def accuracy(self) -> float | None:
        return self.right / len(self.authors) if len(self.authors) else None

    def limits(self, deviations: int) -> Floats:
        """How far from each candidate their own texts lie. The farthest of two or three would
        often be passed by a fourth, so no limit is below what is usual among all."""
        own = self.distances[np.arange(len(self.authors)), self.authors]
        usual = own.mean() + deviations * own.std(ddof=1) if len(own) >= _FEWEST else math.inf
        limits = np.full(self.distances.shape[1], usual)
        np.maximum.at(limits, self.authors, own)
        return limits


@dataclass(frozen=True, eq=False)
class Verdict:
    name: str
    text: Text
    distances: Floats  # [candidates]
    stranger: bool  # farther from every candidate than their own texts are
    accuracy: float | None  # on known texts of about its length

    @property
    def ranking(self) -> list[int]:
        return list(self.distances.argsort(kind="stable").tolist())

    @property
    def author(self) -> int | None:
        return None if self.stranger else self.ranking[0]


@dataclass(frozen=True, eq=False)
class Attribution:
    known: Known
    method: Method
    rule: int  # the one of the method's rules that did best
    trial: Trial
    verdicts: list[Verdict]
    remarks: Sequence[str] = ()  # on how the unknown texts were read

    @property
    def measure(self) -> str:
        return tr("Bits per character") if isinstance(self.method, ByModels) else tr("Cosine Delta")

    def author_of(self, verdict: Verdict) -> str:
        author = verdict.author
        return tr("None of these") if author is None else self.known.candidates[author]

    def reason(self, verdict: Verdict) -> str:
        nearest, second = (self.known.candidates[n] for n in verdict.ranking[:2])
        if verdict.stranger:
            return tr(
                "“{text}” is farther from every candidate than their own documents are. The least "
                "far is {nearest}.",
                text=verdict.name,
                nearest=nearest,
            )
        return tr(
            "“{text}” is nearest to {nearest}, and then to {second}.",
            text=verdict.name,
            nearest=nearest,
            second=second,
        )

    def standings(self, verdict: Verdict | None) -> list[tuple[str, float | None, str]]:
        """Each candidate, their distance, and on how many of their documents it was right."""
        authors, guesses = self.trial.authors, self.trial.distances.argmin(axis=1)
        rows = []
        for n in verdict.ranking if verdict else range(len(self.known.candidates)):
            own = guesses[authors == n] == n
            right = f"{own.sum():,} / {len(own):,}" if len(own) else "–"
            distance = float(verdict.distances[n]) if verdict else None
            rows.append((self.known.candidates[n], distance, right))
        return rows

    def record(self, verdict: Verdict | None = None) -> str:
        """How often the method is right."""
        if not (tested := len(self.trial.authors)):
            return tr(
                "The method could not be tested, since no candidate has two documents. Add more, "
                "or read the books by their chapters."
            )
        said = tr(
            "This method is right on {right:,} of {tested:,} known documents ({share:.0%}), each "
            "left out in turn.",
            right=self.trial.right,
            tested=tested,
            share=self.trial.accuracy,
        )
        if self.known.total > len(self.known.documents):
            drawn = tr("They are drawn evenly from {total:,}.", total=self.known.total)
            said = sentences(said, drawn)
        if not verdict or 2 * verdict.text.size > np.median(self.known.sizes):
            return said
        short = tr("On pieces about as short as this text: {share:.0%}.", share=verdict.accuracy)
        return sentences(said, short)

    def summary(self) -> dict[str, Any]:
        """What `attribute --json` prints."""
        names = self.known.candidates
        unknown = [
            {
                "name": each.name,
                "verdict": None if each.author is None else names[each.author],
                "ranking": [
                    {"group": names[n], "distance": float(each.distances[n])} for n in each.ranking
                ],
                "tokens": each.text.size,
                "accuracy_at_length": each.accuracy,
            }
            for each in self.verdicts
        ]
        tested = len(self.trial.authors)
        return {"accuracy": self.trial.accuracy, "tested": tested, "unknown": unknown}


def judge(known: Known, unknown: Sequence[tuple[str, Text]], by: str) -> Task[Attribution]:
    method: Method = (
        (yield from by_delta(known)) if by == "delta" else ByModels(known, by == "network")
    )
    # A short text is far from everyone, so it is held against known texts that are cut as short.
    usual = min(float(np.median(known.sizes)), method.reads) if method.folds else 0
    pieces = [2 ** int(math.log2(text.size)) * (text.size < usual) for _, text in unknown]
    trials = yield from _leave_out(known, method, sorted({0, *pieces}))
    rule = int(np.argmax([trial.right for trial in trials[0][: method.rules]]))
    verdicts = []
    if unknown:
        distances = yield from method.distances([text for _, text in unknown])
        for (name, text), own, piece in zip(unknown, distances, pieces, strict=True):
            wide = {rule: 2, len(own) - 1: 3}  # a subject sways the last measure more than a cosine
            stranger = any((own[n] > trials[piece][n].limits(wide[n])).all() for n in wide)
            verdicts.append(Verdict(name, text, own[rule], stranger, trials[piece][rule].accuracy))
    return Attribution(known, method, rule, trials[0][rule], verdicts)


def _leave_out(known: Known, method: Method, pieces: list[int]) -> Task[dict[int, list[Trial]]]:
    """For each length of piece, a trial of each of the method's measures."""
    if not method.folds:
        untested = Trial(known.authors[:0], np.zeros((0, len(known.candidates))))
        return {0: [untested] * (method.rules + 1)}
    documents, authors, found = known.texts, defaultdict(list), defaultdict(list)
    each = max(_PIECES // len(documents), 1)
    for done, fold in enumerate(method.folds):
        yield Progress(tr("Testing on the known documents"), done / len(method.folds))
        cut = [
            (size, text)
            for size in pieces
            for whole in map(documents.__getitem__, fold)
            for count in [min(each, int(min(whole.size, method.reads)) // (size or 1)) or 1]
            for text in (whole.pieces(size, count) if size else [whole])
        ]
        distances = yield from method.distances([text for _, text in cut], fold)
        for (size, _), own in zip(cut, distances, strict=True):
            authors[size].append(known.authors[fold[0]])
            found[size].append(own)
    return {
        size: [Trial(np.array(authors[size]), rule) for rule in np.stack(found[size], axis=1)]
        for size in pieces
    }
