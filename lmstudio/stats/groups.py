"""The groups of a corpus: books, or the rows of a table that share a value.

A group's text is its documents end to end, wherever they stand in the corpus.
"""

from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from lmstudio.base.arrays import Ints, tally
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.stats.growth import Growth, growth_from
from lmstudio.stats.lexicon import per_corpus
from lmstudio.stats.zipf import staircase
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.formats.tables.table import listed
from lmstudio.text.vocabulary import first_appearances


@dataclass(frozen=True, eq=False)
class Groups:
    names: tuple[str, ...]
    documents: Ints  # [groups] how many each has
    tokens: Ints  # [groups]
    of: Ints  # [documents] the group of each
    shifts: Ints  # [documents] from a position in the corpus to the place in the group's text

    def __len__(self) -> int:
        return len(self.names)

    @property
    def starts(self) -> Ints:
        """[groups + 1] where each begins, if the corpus is sorted by group."""
        return np.append(0, self.tokens.cumsum())

    def total(self, by_document: Ints) -> Ints:
        return np.bincount(self.of, by_document, len(self)).astype(np.int64)

    def leading(self, scores: Ints, most: int) -> Ints:
        """The groups with text, in their own order; of too many, those that score highest."""
        filled = np.flatnonzero(self.tokens)
        return np.sort(filled[np.argsort(-scores[filled], kind="stable")[:most]])


@per_corpus
def groups_of(corpus: Corpus) -> Groups:
    names, of = corpus.library.documents.group_names, corpus.library.documents.groups
    lengths = np.diff(corpus.starts)
    tokens = np.bincount(of, lengths, len(names)).astype(np.int64)
    order = of.argsort(kind="stable")
    sorted_starts = np.empty(len(of), np.int64)
    sorted_starts[order] = lengths[order].cumsum() - lengths[order]
    shifts = sorted_starts - (tokens.cumsum() - tokens)[of] - corpus.starts[:-1]
    return Groups(names, np.bincount(of, minlength=len(names)), tokens, of, shifts)


def stretches(corpus: Corpus, most: int = 8) -> list[tuple[str, float, float]]:
    """Where each group begins and ends, from 0 to 1, if a few of them follow one another."""
    groups = groups_of(corpus)
    if not 1 < len(groups) <= most or (np.diff(groups.of) < 0).any():
        return []
    edges = (groups.starts / len(corpus.ids)).tolist()
    return [(groups.names[n], edges[n], edges[n + 1]) for n in np.flatnonzero(groups.tokens)]


def ids_of(corpus: Corpus, documents: Ints) -> Ints:
    """The tokens of some documents."""
    wanted = np.zeros(len(corpus.starts) - 1, bool)
    wanted[documents] = True
    return corpus.ids[wanted.repeat(np.diff(corpus.starts))]


def documents_in(corpus: Corpus, group: int) -> Ints:
    return np.flatnonzero(groups_of(corpus).of == group)


def curves_of(corpus: Corpus, group: int) -> tuple[tuple[Ints, Ints], Growth]:
    """The corners of a group's own Zipf curve, and the growth of its vocabulary."""
    ids = ids_of(corpus, documents_in(corpus, group))
    counts, first = tally(ids, len(corpus.types)), first_appearances(ids, len(corpus.types))
    return staircase(np.sort(counts[counts > 0])[::-1]), growth_from(first[counts > 0], len(ids))


def sorted_by_group(corpus: Corpus) -> Ints:
    """The corpus's ids, with each group's text in one piece."""
    groups = groups_of(corpus).of
    if (np.diff(groups) >= 0).all():
        return corpus.ids
    order = groups.argsort(kind="stable")
    return corpus.gather(np.column_stack([corpus.starts[order], corpus.starts[order + 1]]))


def documents_named(corpus: Corpus, wanted: str) -> Ints:
    """Those of a group, or else of a file, whose name may be given in any case or folder."""
    documents = corpus.library.documents
    kinds = [
        (documents.group_names, documents.groups),
        (tuple(file.name for file in corpus.library.files), documents.files),
    ]
    for names, owners in kinds:
        if wanted in names:
            return np.flatnonzero(owners == names.index(wanted))
    for names, owners in kinds:
        found = [n for n, name in enumerate(names) if _last_part(name) == _last_part(wanted)]
        if len(found) == 1:
            return np.flatnonzero(owners == found[0])
        if found:
            raise StudioError(
                tr(
                    "{count:,} groups or files of this corpus are called “{wanted}”.",
                    count=len(found),
                    wanted=wanted,
                ),
                tr("Give a whole name, such as {names}.", names=names[found[0]]),
                keywords=None,
            )
    raise StudioError(
        tr("No group or file of this corpus is called “{wanted}”.", wanted=wanted),
        tr(
            "Give one of its names, such as {group_names}.",
            group_names=listed(documents.group_names),
        ),
        keywords=None,
    )


def _last_part(name: str) -> str:
    return PurePosixPath(name.strip().replace("\\", "/").casefold()).name
