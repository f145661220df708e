"""One HTML page about a corpus alone, with the answers to the user's queries."""

import dataclasses
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from lmstudio.base.axes import SERIES
from lmstudio.base.display import counted, figure, visible
from lmstudio.base.errors import StudioError
from lmstudio.base.files import write_bytes
from lmstudio.base.language import listed, sentences, tr
from lmstudio.base.settings import describe
from lmstudio.base.tasks import Task
from lmstudio.export.chart import Curve, chart
from lmstudio.export.formats import is_users_own
from lmstudio.export.page import page, table, tag
from lmstudio.export.study_sections import authors_section, likeness_section, names_section
from lmstudio.stats.along import AUTO, SEGMENTS, scale_of, usual_field
from lmstudio.stats.groups import documents_in, groups_of
from lmstudio.stats.keyness import against_rest
from lmstudio.stats.options import MEASURES, StatsOptions
from lmstudio.stats.query import find
from lmstudio.stats.report import cautions, corpus_report
from lmstudio.stats.sides import title_of
from lmstudio.stats.stop_words import resolved
from lmstudio.stats.study import Study
from lmstudio.stats.trends import PER, Trend, segment_edges
from lmstudio.stats.zipf import staircase
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.fields.about import name_of

_ROWS = 20  # unless more are asked for
_MOST_GROUPS, _MOST_VALUES = 50, 400

Report = dict[str, Any]


def write_corpus_report(
    out: Path, study: Study, corpus: Corpus, reference: Corpus | None = None, notes: str = ""
) -> Task[None]:
    _require_replaceable(out)
    options = dataclasses.replace(study.options, top=max(study.options.top, _ROWS))
    field = options.along or usual_field(corpus)
    options = dataclasses.replace(options, along=None, by=None)
    report = yield from corpus_report(corpus, options, study.queries, reference)
    answers, along = report.get("queries", []), ""
    if answers and field not in (None, SEGMENTS):
        with suppress(StudioError):  # it may have gone with the last change of the documents
            along = yield from _along(corpus, str(field), study)
    remarks = [notice.cause for notice in cautions(corpus, options)]
    sections = [
        (tr("Notes"), tag("p", notes, "notes") if notes else ""),
        (tr("Remarks"), "".join(tag("p", remark, "quiet") for remark in remarks)),
        (tr("The commonest"), _commonest(report)),
        (tr("Groups"), _groups(report["groups"])),
        (tr("Keywords"), _keywords(report, study, reference) or _of_each_group(corpus, options)),
        (tr("Trends"), along + _trends(report, options.segments) if answers else ""),
        *((f"“{answer['query']}”", _answer(answer, study)) for answer in answers),
        (tr("People and places"), (yield from names_section(study, corpus, options.top))),
        (tr("Likeness"), (yield from likeness_section(corpus))),
        (tr("Who wrote this?"), (yield from authors_section(study, corpus))),
        (tr("Zipf's law"), _zipf(corpus)),
        (tr("How it was counted"), _settings(study, corpus)),
    ]
    sizes = ((report["documents"], "document"), (report["tokens"], "token"))
    byline = " · ".join([tr("Language Model Studio"), *(counted(*size) for size in sizes)])
    write_bytes(out, page(corpus.name, byline, sections).encode())


def _require_replaceable(out: Path) -> None:
    if out.suffix.lower() not in (".html", ".htm"):
        raise StudioError(
            tr("{name} would not open as a web page.", name=out.name), tr("End it in .html.")
        )
    if is_users_own(out, ".html"):
        raise StudioError(
            tr("{out} is a page of your own, not an earlier report.", out=out),
            tr("Choose another name."),
        )


def _commonest(report: Report) -> str:
    rows = (
        (
            text.replace("\n", "↵") if text.strip() else visible(text),
            f"{count:,}",
            figure(PER * count / report["tokens"]),
        )
        for text, count in report["top"]
    )
    return table((tr("Token"), tr("Count"), tr("Per 10,000")), rows, "figures")


def _groups(groups: list[Report]) -> str:
    rows = (
        (
            group["name"],
            *(f"{group[key]:,}" for key in ("documents", "tokens", "types")),
            *(figure(group[key]) for key in ("mattr", "words_per_sentence")),
        )
        for group in groups[:_MOST_GROUPS]
    )
    header = (
        tr("Group"),
        tr("Documents"),
        tr("Tokens"),
        tr("Distinct"),
        tr("Richness"),
        tr("Words per sentence"),
    )
    note = tr("Richness is MATTR: the mean share of distinct words over every run of 500.")
    if len(groups) > _MOST_GROUPS:
        cut = tr(
            "These are the first {most} of {count:,} groups.", most=_MOST_GROUPS, count=len(groups)
        )
        note = sentences(note, cut)
    return table(header, rows, "figures") + tag("p", note, "quiet")


def _keywords(report: Report, study: Study, reference: Corpus | None) -> str:
    if "keywords" not in report:
        return ""
    here, other = title_of(study.options.keywords or study.source.name), study.options.against
    if other := reference.name if reference else other and title_of(other):
        html = tag("h3", tr("{here} against {name}", here=here, name=other))
    else:
        html = tag("h3", tr("{here} against the rest", here=here))
    html += tag("p", tr("G² says how sure a difference is, and the log ratio how large."), "quiet")
    for key, title in (("keywords", tr("Used more")), ("underused", tr("Used less"))):
        rows = (
            (
                visible(word["token"]),
                *(f"{word[side]:,}" for side in ("here", "elsewhere", "documents")),
                f"{word['log_ratio']:.2f}",
                f"{word['log_likelihood']:,.1f}",
            )
            for word in report[key]
        )
        header = (title, tr("Here"), tr("Elsewhere"), tr("Documents"), tr("Log ratio"), "G²")
        html += table(header, rows, "figures")
    return html


def _of_each_group(corpus: Corpus, options: StatsOptions) -> str:
    groups = groups_of(corpus)
    filled = np.flatnonzero(groups.tokens).tolist()
    if not 1 < len(filled) <= _MOST_GROUPS:
        return ""
    rows = []
    for group in filled:
        found = against_rest(corpus, documents_in(corpus, group), options).keywords(most=12)
        rows.append((groups.names[group], listed(visible(word.token) for word in found)))
    return table((tr("Group"), tr("Used more than in the rest, the surest first")), rows)


def _along(corpus: Corpus, field: str, study: Study) -> Task[str]:
    scale, curves, columns = (yield from scale_of(corpus, field, study.options.by or AUTO)), [], []
    places, labels = scale.axis()
    for query, colour in zip(study.queries, cycle(SERIES), strict=False):
        own = scale.trend((yield from find(corpus, query)))
        curves.append(Curve(query, list(zip(places, own.rates, strict=True)), colour))
        columns.append([f"{hits:,}" for hits in own.hits[:_MOST_VALUES]])
    rate = tr("Per 10,000 tokens") if corpus.tokenizer.keeps_spaces else tr("Per 10,000 words")
    rows = zip(scale.values, (f"{n:,}" for n in scale.tokens), *columns, strict=False)
    html = chart(curves, scale.field, rate, log_y=False, names=labels)
    return html + table((scale.field, tr("Tokens"), *study.queries), rows, "figures")


def _trends(report: Report, segments: int) -> str:
    answers, groups = report["queries"], report["groups"][:_MOST_GROUPS]
    lengths = np.diff(segment_edges(report["tokens"], segments))
    middles = (np.arange(segments) + 0.5) * 100 / segments
    curves = []
    for answer, colour in zip(answers, cycle(SERIES), strict=False):
        rates = Trend(np.array(answer["trend"]), lengths).rates
        curves.append(Curve(answer["query"], list(zip(middles, rates, strict=True)), colour))
    html = chart(curves, tr("Place in the text, in per cent"), tr("Per 10,000 tokens"), log_y=False)
    if len(groups) > 1:
        rows = (
            (
                group["name"],
                *(figure(PER * each["per_group"][n] / max(group["tokens"], 1)) for each in answers),
            )
            for n, group in enumerate(groups)
        )
        html += table(
            (tr("Per 10,000 tokens"), *(each["query"] for each in answers)), rows, "figures"
        )
    return html


def _answer(answer: Report, study: Study) -> str:
    html = tag(
        "p", sentences(tr("{hits}.", hits=counted(answer["hits"], "hit")), answer["remark"] or "")
    )
    if answer["lines"]:
        is_cited = len({(line["document"], line["chapter"]) for line in answer["lines"]}) > 1
        is_cited |= any(line["chapter"] for line in answer["lines"])
        lines = (
            (ln["before"][-45:], ln["match"], ln["after"][:45], *[_cited(ln)] * is_cited)
            for ln in answer["lines"]
        )
        header = (tr("Before"), tr("Match"), tr("After"), *[tr("Document")] * is_cited)
        html += table(header, lines, "lines")
    if answer["collocates"]:
        rows = (
            (
                visible(each["token"]),
                *(f"{each[key]:,}" for key in ("together", "count")),
                *(f"{each[measure]:,.2f}" for measure in MEASURES),
            )
            for each in answer["collocates"]
        )
        title = tr("Collocates within {tokens}", tokens=counted(study.options.span, "token"))
        html += table(
            (title, tr("Together"), tr("In all"), *map(tr, MEASURES.values())), rows, "figures"
        )
    return html


def _cited(line: Report) -> str:
    return f"{line['file']}: {line['chapter']}" if line["chapter"] else str(line["document"])


def _zipf(corpus: Corpus) -> str:
    corners = staircase(np.sort(corpus.counts[corpus.counts > 0])[::-1], 300)
    curve = Curve(tr("Every token"), list(zip(*corners, strict=True)), SERIES[0])
    return chart([curve], tr("Rank"), tr("Count"), log_x=True)


def _settings(study: Study, corpus: Corpus) -> str:
    study = dataclasses.replace(study, options=resolved(corpus, study.options))
    declared = describe(type(study.text)) | describe(type(study.options))
    values = study.values() | ({"about": name_of(study.text.about)} if study.text.about else {})
    rows = [(declared[name].label, declared[name].shown(value)) for name, value in values.items()]
    return table((tr("Setting"), tr("Value")), rows)
