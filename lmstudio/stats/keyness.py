"""The tokens that one file uses more than the others do."""

from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import tally
from lmstudio.base.errors import StudioError
from lmstudio.text.corpus import Corpus


class Keyword(NamedTuple):
    token: str
    here: int
    elsewhere: int
    log_likelihood: float  # above 3.84, chance explains it less than one time in twenty


def keywords(corpus: Corpus, document: int, most: int = 1000) -> list[Keyword]:
    """By Dunning's G², over the table of (this token, any other) by (this file, the rest)."""
    start, stop = corpus.starts[document : document + 2]
    sizes = np.array([[stop - start], [len(corpus.ids) - (stop - start)]])
    if not sizes.all():
        raise StudioError(
            "Keywords compare one file with the rest. Open two or more files with text."
        )
    here = tally(corpus.ids[start:stop], len(corpus.types))
    tokens = np.flatnonzero(here / sizes[0] > (corpus.counts - here) / sizes[1])
    counts = np.array([here[tokens], corpus.counts[tokens] - here[tokens]])  # [2, tokens]
    observed = np.array([counts, sizes - counts])  # [2, 2, tokens]
    expected = observed.sum(axis=1, keepdims=True) * sizes / len(corpus.ids)
    g2 = 2 * (observed * np.log(np.maximum(observed, 1) / expected)).sum(axis=(0, 1))
    return [
        Keyword(corpus.types.tokens[tokens[n]], int(counts[0, n]), int(counts[1, n]), float(g2[n]))
        for n in np.argsort(-g2, kind="stable")[:most]
    ]
