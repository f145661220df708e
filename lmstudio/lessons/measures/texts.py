"""From a text to ids, and what counting those shows."""

import math

from lmstudio.base.tasks import finish
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.stats.growth import sparsity
from lmstudio.stats.ngrams import count_ngrams
from lmstudio.stats.zipf import fit_line


@measure
def totals(seen: Evidence) -> Facts:
    corpus = seen.corpus
    return {"vocabulary": len(corpus.vocabulary), "tokens": len(corpus.ids)}


@measure
def coverage(seen: Evidence) -> Facts:
    corpus = seen.corpus
    return {"coverage": 100 * corpus.coverage, **totals(seen), "distinct": corpus.distinct}


@measure
def zipf_exponent(seen: Evidence) -> Facts:
    counts = finish(count_ngrams(seen.corpus, 1)).counts
    line = fit_line(counts)
    alpha = line.slope if line else math.nan
    share = 100 * float(counts[:10].sum() / counts.sum())
    return {"alpha": alpha, "share": share, "distinct": len(counts)}


@measure
def triples(seen: Evidence) -> Facts:
    found = sparsity(finish(count_ngrams(seen.corpus, 3)))
    once = 100 * found.seen_once / max(found.seen, 1)
    return {"seen": found.seen, "possible": found.possible, "once": once}
