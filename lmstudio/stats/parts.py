"""The parts that a text is followed through: its chapters or documents, or else equal segments."""

import itertools
from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Bools, Ints
from lmstudio.base.language import listed, tr
from lmstudio.stats.query import Hits
from lmstudio.stats.trends import segment_edges
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.fields.own import CHAPTER

_MOST_DOCUMENTS, _SEGMENTS = 400, 40


@dataclass(frozen=True, eq=False)
class Parts:
    kind: str
    labels: list[str]
    edges: Ints  # [parts + 1] positions

    def count(self, hits: Hits) -> Ints:
        return np.diff(hits.starts.searchsorted(self.edges))

    def hits_in(self, hits: Hits, part: int) -> Hits:
        return hits.take(slice(*hits.starts.searchsorted(self.edges[part : part + 2])))

    def listed(self, wanted: Bools) -> str:
        """Such as 1, 5–7, 12."""
        pairs = itertools.groupby(zip(self.labels, wanted, strict=True), lambda pair: pair[1])
        runs = ([label for label, _ in run] for is_wanted, run in pairs if is_wanted)
        return listed(run[0] if len(run) == 1 else f"{run[0]}–{run[-1]}" for run in runs)


def parts_of(corpus: Corpus) -> Parts:
    documents = corpus.library.documents
    if not 1 < len(documents) <= _MOST_DOCUMENTS:
        labels = [str(n + 1) for n in range(_SEGMENTS)]
        return Parts(tr("Segment"), labels, segment_edges(len(corpus.ids), _SEGMENTS))
    if len(corpus.library.files) > 1 or not corpus.library.files[0].chapters:
        labels = list(map(documents.name, range(len(documents))))
        return Parts(tr("Document"), labels, corpus.starts)
    field = documents.field(CHAPTER)
    labels = [field.names[n] for n in field.of]
    if field.numbers is not None:  # shorter than 第一百二十回; what precedes the first is 0
        labels = [f"{number:g}" for number in np.nan_to_num(field.numbers[field.of])]
    return Parts(tr("Chapter"), labels, corpus.starts)
