"""A corpus with its options and queries: what is asked of it."""

from dataclasses import dataclass
from typing import Any

from lmstudio.base.tasks import Task
from lmstudio.stats.keyness import load_reference
from lmstudio.stats.options import StatsOptions
from lmstudio.text.corpus import Corpus, load_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source


@dataclass(frozen=True)
class Study:
    source: Source
    text: TextOptions
    options: StatsOptions
    queries: tuple[str, ...] = ()
    reference: Source | None = None
    unknown: Source | None = None  # the texts whose author is asked for

    def values(self) -> dict[str, Any]:
        return {"tokens": self.text.tokens} | self.text.changed() | self.options.changed()

    def load(self) -> Task[tuple[Corpus, Corpus | None]]:
        """The corpus, and the one that it is compared with."""
        corpus = yield from load_corpus(self.source, self.text)
        if not self.reference:
            return corpus, None
        return corpus, (yield from load_reference(self.reference, corpus))
