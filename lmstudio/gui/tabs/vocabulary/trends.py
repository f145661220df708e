"""Where the queries rise and fall: along chapters, dates or segments, by group, and hit by hit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats, Ints, chunks
from lmstudio.base.display import figure
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr, tr_count
from lmstudio.base.settings import describe as describe_settings
from lmstudio.base.tasks import Progress, Task, as_task
from lmstudio.gui.tabs.vocabulary.query_state import Found, HitFilter, QueryState
from lmstudio.gui.tabs.vocabulary.reader import passage_at
from lmstudio.gui.tabs.vocabulary.stats_view import (
    NOTHING_SELECTED,
    ONE_GROUP,
    GroupChoice,
    PlotView,
    quoted,
)
from lmstudio.gui.widgets.layout import section
from lmstudio.gui.widgets.plot import Mark, Series
from lmstudio.stats.along import AUTO, SEGMENTS, Scale, ordered_fields, scale_of, usual_field
from lmstudio.stats.groups import groups_of, stretches
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.query import Hits, find
from lmstudio.stats.trends import (
    Trend,
    across_groups,
    hits_in_group,
    hits_in_segment,
    places_in_groups,
    trend,
)
from lmstudio.text.corpus import Corpus

_RATE = mark("Hits per 10,000 tokens")
_OF_WORDS = mark("Hits per 10,000 words")
_PLACES = 500  # across a row of the dispersion plot; hits at one place share a stroke
_MOST_DOTS, _MOST_BARS = 40, 1000


class _Rates(PlotView):
    """One series for each of the kept queries, and one for the selected."""

    def __init__(self, state: QueryState, name: str) -> None:
        super().__init__(state, name)
        self._queries: tuple[str, ...] = ()
        self._drawn: list[str] = []  # the queries on show, which may lag
        self.plot.picked.connect(self._pick)

    def follow(self, changed: set[str]) -> None:
        super().follow(changed)
        if changed & {"kept", "selection"} and self.state.queries != self._queries:
            self.invalidate()

    def measure(self, corpus: Corpus, prepare: Task[Callable[[Hits], Trend]]) -> None:
        def each() -> Task[dict[str, Trend]]:
            trends, how = {}, (yield from prepare)
            for query in queries:
                known = found is not None and found.query == query
                hits = found.hits if found and known else (yield from find(corpus, query))
                trends[query] = how(hits)
            return trends

        self._queries = queries = self.state.queries
        found = self.state.found
        if queries:
            self.work(each(), partial(self.draw, corpus))
        else:
            self.show_message(tr(NOTHING_SELECTED))

    def draw(self, corpus: Corpus, trends: dict[str, Trend]) -> None:
        raise NotImplementedError

    def remember(
        self, trends: dict[str, Trend], kind: str, names: Sequence[object], of_words: bool = False
    ) -> None:
        """Remember what was drawn, so that a click and the CSV refer to it."""
        self._drawn = list(trends)
        columns = (
            tr("Query"),
            kind,
            tr("Hits"),
            tr("Words") if of_words else tr("Tokens"),
            tr(_OF_WORDS if of_words else _RATE),
        )

        def rows() -> Iterator[tuple[object, ...]]:
            for query, own in trends.items():
                for row in zip(names, own.hits, own.tokens, own.rates, strict=True):
                    yield query, *row

        self.plot.numbers = lambda: (columns, rows())

    def hit_filter(self, point: int) -> HitFilter:
        raise NotImplementedError

    def _pick(self, series: Series, mark: Mark) -> None:
        query = self._drawn[int(series.colour)]
        self.state.select(query, self.hit_filter(series.number_of(mark)))


def _hover_text(query: str, own: Trend, rows: Sequence[int], names: Sequence[str], n: int) -> str:
    hits = tr_count(
        "{count:,} hit, {rate} per 10,000",
        "{count:,} hits, {rate} per 10,000",
        int(own.hits[rows[n]]),
        rate=figure(float(own.rates[rows[n]])),
    )
    return f"{quoted(query)}\n{names[n]}\n{hits}"


def _segment_name(number: int, segments: int) -> str:
    return tr("Segment {number:,} of {segments:,}", number=number, segments=segments)


class BySegment(_Rates):
    depends = ("segments", "group", "along", "by")
    caption = mark(
        "How often each query occurs as the text goes on. Keep a query to compare it with the "
        "next, and click a point for its lines."
    )

    def __init__(self, state: QueryState) -> None:
        super().__init__(state, tr("Trend"))
        self.form = state.form(["along", "by", "segments"], {"along": {None: tr("auto")}})
        self.through = GroupChoice(
            state, tr("Through"), tr("The text that is followed to its end.")
        )
        self.form.insert_before("along", "through", self.through)
        self.settings = section(tr("Trend"), self.form)
        self._cut: tuple[int, int | None] = (1, None)
        self._scale: Scale | None = None  # of what is drawn; None for equal segments
        self._measured: tuple[list[str], str | None, Scale | None] = ([], None, None)

    def show_corpus(self, corpus: Corpus) -> None:
        options, group = self.state.options, self.state.group

        def prepare() -> Task[Callable[[Hits], Trend]]:
            names, usual = ordered_fields(corpus), usual_field(corpus, group)
            known = {SEGMENTS, *map(str.casefold, [*names, *corpus.library.documents.fields])}
            along = options.along if (options.along or "").casefold() in known else usual
            scale = None
            if along and along != SEGMENTS:
                with suppress(StudioError):  # the chosen group has none
                    scale = yield from scale_of(corpus, along, AUTO, group)
            if scale and scale.period and options.by:
                scale = yield from scale_of(corpus, scale.field, options.by, group)
            yield Progress(tr("Counting each group"))  # a job that was replaced ends here
            self._measured = names, usual, scale
            return scale.trend if scale else partial(trend, segments=options.segments, group=group)

        self.measure(corpus, prepare())

    def _offer(self, corpus: Corpus) -> None:
        (names, usual, scale), options = self._measured, self.state.options
        equal = tr("Equal segments")
        fields: dict[str | None, str] = {name: name for name in (*names, options.along) if name}
        choices = {None: tr("auto: {name}", name=usual or equal), **fields, SEGMENTS: equal}
        self.form.fields["along"].offer(choices)
        self.form.set_values({"along": options.along})
        shown = {"through": len(groups_of(corpus)) > 1, "along": len(choices) > 2}
        shown |= {"by": bool(scale and scale.period), "segments": not scale}
        self.form.hide_only([name for name, applies in shown.items() if not applies])

    def draw(self, corpus: Corpus, trends: dict[str, Trend]) -> None:
        self._offer(corpus)
        self._scale, self.plot.across.picture = self._measured[2], None
        text = self.state.group_name or corpus.name
        self.plot.heading, self.plot.across.whole = tr("Rise and fall: {text}", text=text), True
        if self._scale:
            self._draw_along(corpus, self._scale, trends)
        else:
            self._draw_segments(corpus, trends)

    def _draw_along(self, corpus: Corpus, scale: Scale, trends: dict[str, Trend]) -> None:
        places, labels = scale.axis()
        names = [" ".join(filter(None, p)) for p in zip_longest(scale.values, scale.titles)]
        style, series = "dots" if len(places) <= _MOST_DOTS else "line", []
        for colour, (query, own) in enumerate(trends.items()):
            describe = partial(_hover_text, query, own, range(len(names)), names)
            series.append(Series(query, places, own.rates, colour, style, describe=describe))
        of_words = not corpus.tokenizer.keeps_spaces
        across = tr("Chapter") if scale.titles else scale.field
        if scale.period:
            across = describe_settings(StatsOptions)["by"].shown(scale.period)
        self.plot.across.names = [n if len(n) <= 28 else f"{n[:12]}…{n[-15:]}" for n in labels]
        self.plot.set_axes(across, tr(_OF_WORDS if of_words else _RATE))
        self.plot.bands = []
        highest = max(own.rates.max() for own in trends.values()) or 1
        self.plot.draw(series, x_range=(-0.5, len(labels) - 0.5), y_range=(0, highest))
        self.remember(trends, across, names, of_words)

    def _draw_segments(self, corpus: Corpus, trends: dict[str, Trend]) -> None:
        segments, _ = self._cut = self.state.options.segments, self.state.group
        numbers, self.plot.across.names = np.arange(1, segments + 1), None
        names = [_segment_name(n, segments) for n in numbers.tolist()]
        style = "dots" if segments <= _MOST_DOTS else "line"
        series = []
        for colour, (query, own) in enumerate(trends.items()):
            describe = partial(_hover_text, query, own, range(segments), names)
            series.append(Series(query, numbers, own.rates, colour, style, describe=describe))
        as_written = corpus.library.documents.by_date is None
        across = tr("Segment of the text") if as_written else tr("Segment of the text, by date")
        self.plot.set_axes(across, tr(_RATE))
        books = stretches(corpus) if self.state.group is None and as_written else []
        self.plot.bands = [(name, 0.5 + a * segments, 0.5 + b * segments) for name, a, b in books]
        highest = max(own.rates.max() for own in trends.values()) or 1
        self.plot.draw(series, x_range=(0.5, segments + 0.5), y_range=(0, highest))
        self.remember(trends, tr("Segment"), numbers.tolist())

    def hit_filter(self, point: int) -> HitFilter:
        if scale := self._scale:
            title = tr("In {name}", name=quoted(scale.values[point]))
            return HitFilter.at_once(title, lambda hits: hits.take(scale.value_of(hits) == point))
        segments, group = self._cut
        title = _segment_name(point + 1, segments)
        if group is not None:
            title = tr(
                "Segment {number:,} of {segments:,} in {group}",
                number=point + 1,
                segments=segments,
                group=self.state.group_name,
            )
        return HitFilter.at_once(title, lambda hits: hits_in_segment(hits, point, segments, group))


class ByGroup(_Rates):
    caption = mark(
        "How often each query occurs in each group, for its length. Click a bar for its lines."
    )

    def __init__(self, state: QueryState) -> None:
        super().__init__(state, tr("Rates by group"))
        self._rows: list[tuple[int, str]] = []

    def show_corpus(self, corpus: Corpus) -> None:
        if len(groups_of(corpus)) > 1:
            self.measure(corpus, as_task(lambda: across_groups))
        else:
            self.show_message(tr(ONE_GROUP))

    def draw(self, corpus: Corpus, trends: dict[str, Trend]) -> None:
        groups = groups_of(corpus)
        rows = np.flatnonzero(groups.tokens).tolist()
        names = [groups.names[n] for n in rows]
        thickness = min(0.72 / len(trends), 0.09 * len(rows))  # or two bars would fill the plot
        self._rows = list(zip(rows, names, strict=True))
        style = "bars" if len(rows) <= _MOST_BARS else "points"
        series = []
        for n, (query, own) in enumerate(trends.items()):
            x, y = own.rates[rows], np.arange(len(rows)) + (n - (len(trends) - 1) / 2) * thickness
            describe = partial(_hover_text, query, own, rows, names)
            series.append(Series(query, x, y, n, style, describe=describe, thickness=thickness))
        self.plot.heading = tr("Rates by group: {name}", name=corpus.name)
        note = tr("All {count:,} groups; zoom in for every name", count=len(rows))
        self.plot.note = note if len(rows) > self.plot.room_for_rows() else ""
        self.plot.set_axes(tr(_RATE), "")
        widest = max(each.x.max() for each in series) or 1
        self.plot.draw(series, x_range=(0, widest), y_range=self.plot.name_rows(names))
        self.remember(trends, tr("Group"), groups.names)

    def hit_filter(self, point: int) -> HitFilter:
        group, name = self._rows[point]
        title = tr("In {name}", name=quoted(name))
        return HitFilter.at_once(title, lambda hits: hits_in_group(hits, group))


class Dispersion(PlotView):
    depends = ("found",)
    caption = mark(
        "Each stroke is a hit. Grammar spreads evenly; names and topics come in bursts. Click a "
        "stroke to read the passage."
    )

    def __init__(self, state: QueryState) -> None:
        super().__init__(state, tr("Dispersion"))
        self._strokes: Hits | None = None
        self.plot.resized.connect(self.invalidate)
        self.plot.picked.connect(self._pick)

    def show_corpus(self, corpus: Corpus) -> None:
        if found := self.with_hits():
            task = as_task(partial(_strokes, found.hits, self.plot.room_for_rows()))
            self.work(task, lambda made: self._draw(found, *made))

    def _draw(self, found: Found, strokes: Hits, x: Floats, y: Ints, names: list[str]) -> None:
        corpus, self._strokes = found.hits.corpus, strokes

        def describe(n: int) -> str:
            return f"{corpus.library.documents.name(strokes.documents[n])}\n{x[n]:.1f}%"

        self.plot.heading = tr("Where {query} occurs", query=quoted(found.query))
        self.plot.across.suffix = "%"
        self.plot.numbers = lambda: (list(map(tr, _HIT_COLUMNS)), _hit_rows(found.hits))
        shown, filled = len(names), np.count_nonzero(groups_of(corpus).tokens)
        note = tr("The {shown} groups with most hits, of {filled:,}", shown=shown, filled=filled)
        self.plot.note = note if shown < filled else ""
        self.plot.set_axes(tr("Place in the text"), "")
        ticks = Series("", x, y, style="ticks", describe=describe)
        self.plot.draw([ticks], x_range=(0, 100), y_range=self.plot.name_rows(names))

    def _pick(self, series: Series, mark: Mark) -> None:
        if strokes := self._strokes:
            task = passage_at(strokes, series.number_of(mark))
            self.state.passage_wanted.emit(strokes.corpus, task)


def _strokes(hits: Hits, most: int) -> tuple[Hits, Floats, Ints, list[str]]:
    """One hit for each place that has any, with its share of the way through its row."""
    groups, counts = groups_of(hits.corpus), across_groups(hits).hits
    shown = groups.leading(counts, most)
    rows = np.full(len(groups), -1)
    rows[shown] = np.arange(len(shown))
    owners, places = places_in_groups(hits)
    firsts = np.full((len(shown) + 1, _PLACES), -1)  # the last row takes the groups left out
    firsts[rows[owners], places * _PLACES // groups.tokens[owners]] = np.arange(len(hits))
    kept = firsts[:-1][firsts[:-1] >= 0]
    names = [f"{groups.names[n]} ({counts[n]:,})" for n in shown]
    shares = 100 * places[kept] / groups.tokens[owners[kept]]
    return hits.take(kept), shares, rows[owners[kept]], names


_HIT_COLUMNS = (
    mark("Document"),
    mark("Position in the document"),
    mark("Group"),
    mark("Per cent through the group"),
)


def _hit_rows(hits: Hits) -> Iterator[tuple[Any, ...]]:
    corpus, groups = hits.corpus, groups_of(hits.corpus)
    for part in chunks(len(hits), 10_000):
        own = hits.take(part)
        owners, places = places_in_groups(own)
        yield from zip(
            map(corpus.library.documents.name, own.documents.tolist()),
            (own.starts - corpus.starts[own.documents] + 1).tolist(),
            map(groups.names.__getitem__, owners.tolist()),
            (100 * places / groups.tokens[owners]).round(4).tolist(),
            strict=True,
        )
