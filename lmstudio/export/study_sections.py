"""The parts of a corpus's report on its names, its likeness and its authors."""

from html import escape
from itertools import cycle

import numpy as np

from lmstudio.authorship.case import attribute, without_author
from lmstudio.authorship.rolling import roll
from lmstudio.base.axes import SERIES
from lmstudio.base.errors import StudioError
from lmstudio.base.language import listed, sentences, tr
from lmstudio.base.tasks import Task
from lmstudio.export.chart import Curve, chart
from lmstudio.export.page import table, tag
from lmstudio.stats.delta import with_words
from lmstudio.stats.likeness import FEWEST, Likeness, likeness
from lmstudio.stats.names import find_names
from lmstudio.stats.parts import parts_of
from lmstudio.stats.study import Study
from lmstudio.text.corpus import Corpus

_MOST_ROWS, _IN_DETAIL = 100, 12


def names_section(study: Study, corpus: Corpus, top: int) -> Task[str]:
    if not study.options.names:
        return ""
    names = yield from find_names(corpus, study.options.stop_words)
    parts, shown = parts_of(names.corpus), list(range(min(top, len(names.names))))
    where = parts.kind if not corpus.library.has_rows else ""  # a row's name may be a person's

    def places(*of: int) -> str:
        return parts.listed(parts.count(names.hits(of)) > 0) if where else ""

    rows = [(names.names[n], f"{names.counts[n]:,}", places(n)) for n in shown]
    pairs = [
        (names.names[a], names.names[b], f"{together:,}", places(a, b))
        for a, b, together in names.links(shown)[:top]
    ]
    html = table((tr("Name"), tr("Count"), where), rows) * bool(rows)
    return html + table((tr("Name"), tr("With"), tr("Together"), where), pairs) * bool(pairs)


def likeness_section(corpus: Corpus) -> Task[str]:
    """Of books and chapters. A table's rows are mostly too short to have a style."""
    if corpus.library.has_rows or len(with_words(corpus)) < FEWEST:
        return ""
    found = yield from likeness(corpus)
    rows = (
        (
            found.name(row),
            found.name(other),
            f"{found.distances[row, other]:.3f}",
            listed(found.parting(row, other)[0][:5]),
        )
        for row in found.leaves[:_MOST_ROWS]
        for other in [found.nearest(row)]
    )
    header = tr("Document"), tr("The most alike"), tr("Cosine Delta"), tr("Words that part them")
    return _map(found) + tag("p", found.remark(), "quiet") + table(header, rows)


def _map(found: Likeness) -> str:
    (values, of), places = found.colouring(None), found.places
    low, high = places.min(axis=0), places.max(axis=0)
    scale = (np.array([560, 300]) / (high - low).clip(1e-9)).min()
    dots = "".join(
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" fill="{SERIES[of[row] % len(SERIES)]}">'
        f"{tag('title', found.name(row))}</circle>"
        + f'<text x="{x + 8:.1f}" y="{y + 4:.1f}">{escape(found.label(row))}</text>'
        * (len(of) <= 20)
        for row, (x, y) in enumerate((places - (low + high) / 2) * scale + (340, 170))
    )
    keys = zip(values * (len(values) <= len(SERIES)), SERIES, strict=False)
    legend = "".join(
        f'<span><i style="background:{c}"></i>{escape(name)}</span>' for name, c in keys
    )
    return (
        f'<figure><svg viewBox="0 0 760 340" role="img" aria-label="{tr("Map of the documents")}">'
        f"{dots}</svg><figcaption>{legend}</figcaption></figure>"
    )


def authors_section(study: Study, corpus: Corpus) -> Task[str]:
    asked = study.unknown or study.options.disputed
    if not (asked or (without_author(corpus).any() and not corpus.library.has_rows)):
        return ""
    try:
        found = yield from attribute(corpus, study.options, study.unknown)
    except StudioError as error:
        return tag("p", error.cause, "quiet") if asked else ""
    names, html = found.known.candidates, ""
    if len(found.verdicts) > 1:
        rows = ((each.name, found.author_of(each)) for each in found.verdicts)
        html += tag("p", found.record()) + table((tr("Text"), tr("Verdict")), rows)
    for verdict in found.verdicts[:_IN_DETAIL]:
        rolling = yield from roll(found, verdict)
        html += tag("h3", tr("{name}: {value}", name=verdict.name, value=found.author_of(verdict)))
        html += tag("p", sentences(found.reason(verdict), found.record(verdict)))
        ranked = ((name, f"{far:.3f}", right) for name, far, right in found.standings(verdict)[:10])
        html += table((tr("Author"), found.measure, tr("Right")), ranked, "figures")
        curves = [
            Curve(names[author], list(zip(100 * rolling.through, own, strict=True)), colour)
            for author, own, colour in zip(rolling.authors, rolling.distances.T, cycle(SERIES))
        ]
        html += chart(curves, tr("Place in the text, in per cent"), found.measure, log_y=False)
        best = {each.author: each.written for each in reversed(rolling.passages)}
        passages = ((names[author], best[author]) for author in rolling.authors if author in best)
        html += table((tr("Speaks for"), tr("Passage")), passages)
    return html
