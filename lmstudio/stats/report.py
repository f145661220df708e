"""Every figure about a corpus as plain data, which is what `stats --json` prints."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from lmstudio.base.arrays import Bools, Ints, tally
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.stats.along import SEGMENTS, Scale, scale_of
from lmstudio.stats.collocates import collocates, neighbours
from lmstudio.stats.concordance import ONE_LINE, concordance
from lmstudio.stats.growth import coverage_curve, sparsity, vocabulary_growth
from lmstudio.stats.keyness import compared
from lmstudio.stats.names import find_names
from lmstudio.stats.ngrams import count_ngrams
from lmstudio.stats.options import AUTO, OWN, StatsOptions
from lmstudio.stats.query import Hits, find, literal, plain_answer, tokens_in
from lmstudio.stats.richness import richness
from lmstudio.stats.search import select_rows
from lmstudio.stats.stop_words import hidden_tokens, no_stop_list, resolved
from lmstudio.stats.trends import across_groups, trend
from lmstudio.stats.zipf import fit_line, fit_power_law
from lmstudio.text.corpus import Corpus

_MOST_QUERY_LINES = 20  # `concordance` lists as many as are asked for


def corpus_remarks(corpus: Corpus, options: StatsOptions, reference: Corpus | None) -> list[str]:
    """What a reader of the figures should know about them."""
    remarks = corpus.remarks() + (reference.library.remarks() if reference else [])
    return remarks + list(map(str, cautions(corpus, options)))


def cautions(corpus: Corpus, options: StatsOptions) -> list[StudioError]:
    """What sways the figures, and can be mended."""
    unlisted = options.stop_list == AUTO and resolved(corpus, options).stop_list == OWN
    idle = StudioError(
        tr("Dates are gathered only in a trend along them."), tr("Name their field."), along=None
    )
    return [no_stop_list()] * unlisted + [idle] * bool(options.by and not options.along)


def corpus_report(
    corpus: Corpus,
    options: StatsOptions,
    queries: Sequence[str] = (),
    reference: Corpus | None = None,
) -> Task[dict[str, Any]]:
    hidden = hidden_tokens(corpus, options)
    report = yield from _counts(corpus, options)
    if options.concordance:
        report["concordance"] = yield from _usage(corpus, options.concordance, options.top, hidden)
    scale = None
    if options.along not in (None, SEGMENTS):
        scale = yield from scale_of(corpus, options.along, options.by)
    if options.names:
        report |= (yield from find_names(corpus, options.stop_words)).summary(options.top)
    if queries:
        report["queries"] = []
    for query in queries:
        report["queries"].append((yield from _answer(corpus, query, options, hidden, scale)))
    if not (keyness := (yield from compared(corpus, options, reference))):
        return report
    for key, overused in (("keywords", True), ("underused", False)):
        report[key] = [keyword._asdict() for keyword in keyness.keywords(overused, options.top)]
    return report


def _counts(corpus: Corpus, options: StatsOptions) -> Task[dict[str, Any]]:
    unigrams = yield from count_ngrams(corpus, 1)
    table = unigrams if options.ngram == 1 else (yield from count_ngrams(corpus, options.ngram))
    line, law = fit_line(table.counts), fit_power_law(table.counts)
    growth, coverage = vocabulary_growth(unigrams), coverage_curve(unigrams)
    if corpus.tokenizer.unit != "char" and len((options.search or "").split()) > options.ngram:
        raise StudioError(
            tr("A phrase is found only among n-grams of its length."),
            tr("Raise the order."),
            ngram=len((options.search or "").split()),
        )
    rows = select_rows(table, options)[: options.top]
    return {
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
            for d, n in zip(corpus.library.files, np.diff(corpus.file_starts), strict=True)
        ],
        "documents": len(corpus.library.documents),
        "fields": corpus.library.documents.fields,
        "groups": (yield from richness(corpus)).summary(),
        "skipped": [asdict(skipped) for skipped in corpus.library.skipped],
    }


def _answer(
    corpus: Corpus, query: str, options: StatsOptions, hidden: Bools, scale: Scale | None
) -> Task[dict[str, Any]]:
    hits = yield from find(corpus, query)
    found = yield from collocates(hits, options.span)
    best = found.ranked(options.rank_by, options.min_together, hidden)[: options.top]
    return {
        "query": query,
        "hits": len(hits),
        "trend": trend(hits, options.segments).hits.tolist(),
        "per_group": across_groups(hits).hits.tolist(),
        "window": found.window,
        "collocates": list(map(found.summary, best)),
        "lines": (yield from _lines(hits, min(options.top, _MOST_QUERY_LINES))),
        "remark": plain_answer(query, hits) or None,
    } | ({"along": _along(scale, hits)} if scale else {})


def _along(scale: Scale, hits: Hits) -> list[dict[str, Any]]:
    found = scale.trend(hits)
    figures = (each.tolist() for each in (found.hits, scale.tokens, scale.words, found.rates))
    keys = ("value", "hits", "tokens", "words", "rate")
    return [dict(zip(keys, row, strict=True)) for row in zip(scale.values, *figures, strict=True)]


def _usage(corpus: Corpus, typed: str, most: int, hidden: Bools) -> Task[dict[str, Any]]:
    if not tokens_in(corpus, literal(typed)):
        raise StudioError(
            tr("“{typed}” has no tokens under this cleaning.", typed=typed),
            tr("Look up a word or phrase."),
        )
    hits, library = (yield from find(corpus, literal(typed))), corpus.library
    return {
        "count": len(hits),
        "lines": (yield from _lines(hits, most)),
        "per_file": tally(library.documents.files[hits.documents], len(library.files)).tolist(),
        "before": _commonest(*neighbours(hits, -1, hidden), most),
        "after": _commonest(*neighbours(hits, 1, hidden), most),
    }


def _commonest(tokens: list[str], counts: Ints, most: int) -> list[tuple[str, int]]:
    return list(zip(tokens[:most], counts[:most].tolist(), strict=True))


def _lines(hits: Hits, most: int) -> Task[list[dict[str, Any]]]:
    documents = hits.corpus.library.documents
    return [
        {
            "file": hits.corpus.library.files[documents.files[line.document]].name,
            "document": documents.name(line.document),
            "chapter": line.chapter or None,
            "before": line.before.translate(ONE_LINE),
            "match": line.match,
            "after": line.after.translate(ONE_LINE),
        }
        for line in (yield from concordance(hits.take(slice(most))))
    ]
