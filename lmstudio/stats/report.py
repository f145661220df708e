"""Every figure about a corpus as plain data, which is what `stats --json` prints."""

from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Task
from lmstudio.stats.concordance import usage_of
from lmstudio.stats.growth import coverage_curve, sparsity, vocabulary_growth
from lmstudio.stats.keyness import keywords
from lmstudio.stats.ngrams import count_ngrams
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.search import select_rows, spellings
from lmstudio.stats.zipf import fit_line, fit_power_law
from lmstudio.text.corpus import Corpus


def corpus_report(corpus: Corpus, options: StatsOptions) -> Task[dict[str, Any]]:
    unigrams = yield from count_ngrams(corpus, 1)
    table = unigrams if options.ngram == 1 else (yield from count_ngrams(corpus, options.ngram))
    line, law = fit_line(table.counts), fit_power_law(table.counts)
    growth, coverage = vocabulary_growth(unigrams), coverage_curve(unigrams)
    if corpus.tokenizer.unit != "char" and len((options.search or "").split()) > options.ngram:
        raise StudioError("A phrase is found only among n-grams of its length. Raise --ngram.")
    rows = select_rows(table, options)[: options.top]
    report: dict[str, Any] = {
        "tokens": len(corpus.ids),
        "types": len(table),
        "vocabulary": len(corpus.vocabulary),
        "characters": corpus.library.characters,
        "language": corpus.language,
        "unknown_rate": 1 - corpus.coverage,
        "top": [[table.text(row), int(table.counts[row])] for row in rows],
        "zipf": {
            "slope": line and line.slope,
            "slope_ranks": line and [1, line.last_rank],
            "alpha": law and law.alpha,
            "xmin": law and law.xmin,
        },
        "heaps": {"k": growth.k, "beta": growth.beta},
        "coverage": [
            {"min_freq": int(count), "types": int(kept), "unknown_rate": float(unknown)}
            for count, kept, unknown in zip(
                coverage.min_counts[:10], coverage.kept, coverage.unknown, strict=False
            )
        ],
        "sparsity": asdict(sparsity(table)),
        "files": [
            {
                "name": d.name,
                "size": d.size,
                "encoding": d.encoding,
                "characters": d.characters,
                "tokens": int(n),
            }
            for d, n in zip(corpus.library.documents, np.diff(corpus.starts), strict=True)
        ],
        "skipped": [asdict(skipped) for skipped in corpus.library.skipped],
    }
    if options.concordance:
        report["concordance"] = yield from _concordance(corpus, options.concordance, options.top)
    if options.keywords:
        found = keywords(corpus, _document_named(corpus, options.keywords), options.top)
        report["keywords"] = [keyword._asdict() for keyword in found]
    return report


def _concordance(corpus: Corpus, typed: str, most: int) -> Task[dict[str, Any]]:
    if not (phrase := spellings(corpus, typed)):
        raise StudioError(f"“{typed}” has no tokens under this cleaning. Look up a word or phrase.")
    usage = yield from usage_of(corpus, phrase, most)
    return {
        "count": usage.total,
        "lines": [line._asdict() for line in usage.lines],
        "per_file": usage.per_document.tolist(),
        "before": usage.before[:most],
        "after": usage.after[:most],
    }


def _document_named(corpus: Corpus, wanted: str) -> int:
    names = [document.name for document in corpus.library.documents]
    if wanted in names:
        return names.index(wanted)
    last = PurePosixPath(wanted.replace("\\", "/").casefold()).name
    found = [n for n, name in enumerate(names) if PurePosixPath(name.casefold()).name == last]
    if len(found) != 1:
        raise StudioError(
            f"{len(found) or 'No'} files of this corpus are called “{wanted}”. Give one of its "
            f"names, such as {names[(found or [0])[0]]}."
        )
    return found[0]
