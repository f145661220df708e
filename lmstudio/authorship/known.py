"""The documents whose authors are known, and how they are left out to test a method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.stats.delta import Text, drawn
from lmstudio.stats.groups import groups_of
from lmstudio.text.corpus import Corpus

MOST_DOCUMENTS = 2000
MOST_CANDIDATES = 200
NOTHING: Ints = np.zeros(0, int)


@dataclass(frozen=True, eq=False)
class Known:
    corpus: Corpus
    documents: Ints
    total: int  # of which these may be a sample
    candidates: list[str]
    authors: Ints  # [documents] into `candidates`

    @property
    def texts(self) -> list[Text]:
        return [Text.of(self.corpus, document) for document in self.documents]

    @property
    def sizes(self) -> Ints:
        return np.asarray(np.diff(self.corpus.starts)[self.documents])

    def rows_of(self, author: int) -> Ints:
        return np.flatnonzero(self.authors == author)

    def folds(self, author: int, most: int) -> list[Ints]:
        """The rows that are left out together: a document, or all the chapters of a book, which
        share its names and its subject. An author must keep something, so one with a single book
        is tested by its chapters, and one with a single document not at all."""
        rows, every = self.rows_of(author), self.corpus.library.documents
        own = self.documents[rows]
        works = np.where(every.are_rows[own], own, every.file_starts[every.files[own]])
        units = np.unique(works if np.ptp(works) else rows, return_inverse=True)[1]
        if (count := int(units.max()) + 1) == 1:
            return []
        folds = units * min(count, most) // count
        return [rows[folds == fold] for fold in range(min(count, most))]


def known_in(corpus: Corpus, documents: Ints) -> Known:
    groups, kept = groups_of(corpus), drawn(corpus, documents, MOST_DOCUMENTS)
    present, authors = np.unique(groups.of[kept], return_inverse=True)
    if not 2 <= len(present) <= MOST_CANDIDATES:
        raise StudioError(
            tr(
                "There must be from 2 to {most} candidates, and the known documents have "
                "{count:,}.",
                most=MOST_CANDIDATES,
                count=len(np.unique(groups.of[documents])),
            ),
            tr("Open texts by several authors, and group them by the field that names the author."),
            group=None,
        )
    return Known(corpus, kept, len(documents), [groups.names[n] for n in present], authors)


class Method(Protocol):
    """A way to say how far a text is from each candidate."""

    folds: list[Ints]  # each is rows of one author
    rules: int  # its first so many measures can rank; the last tells a stranger
    reads: float  # tokens of a text, at most, when the method is tested

    def distances(self, texts: Sequence[Text], without: Ints = NOTHING) -> Task[Floats]:
        """[texts, measures, candidates], knowing nothing of the fold `without`."""
