"""Trends along a field that has an order: chapters, dates, years, stars."""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Ints, chunks, tally
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.stats.divisions import fields_of, has_chapters, parts_with
from lmstudio.stats.groups import groups_of
from lmstudio.stats.lexicon import is_word
from lmstudio.stats.query import Hits
from lmstudio.stats.trends import Trend
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.dates import PERIODS
from lmstudio.text.reading.fields.field import BLANK, Field
from lmstudio.text.reading.fields.own import CHAPTER
from lmstudio.text.reading.formats.tables.table import caseless

SEGMENTS, AUTO = "segments", "auto"  # in place of a field, and of a period
_MOST_POINTS = 120  # with dates gathered automatically
_MOST_STEPS = 20_000  # on an axis that leaves gaps where there is no text


@dataclass(frozen=True, eq=False)
class Scale:
    """The values of a field in their order. Documents without one are left out."""

    field: str
    period: str | None  # by which its dates are gathered
    values: tuple[str, ...]
    titles: tuple[str, ...]  # a chapter's heading, or nothing
    tokens: Ints  # [values]
    words: Ints  # [values] without punctuation; where tokens are no words, the tokens
    ranges: Ints  # [parts, 2]
    of: Ints  # [parts] into `values`

    def value_of(self, hits: Hits) -> Ints:
        """[hits] into `values`, or just beyond them."""
        parts = self.ranges[:, 0].searchsorted(hits.starts, "right") - 1
        inside = (parts >= 0) & (hits.starts < self.ranges[parts, 1])
        return np.where(inside, self.of[parts], len(self.values))

    def trend(self, hits: Hits) -> Trend:
        return Trend(tally(self.value_of(hits), len(self.values) + 1)[:-1], self.words)

    def axis(self) -> tuple[Ints, list[str]]:
        """Each value's step, and the label of each step. Years without a text leave a gap."""
        steps = None
        if self.period and len({len(value) for value in self.values}) == 1:
            steps = _dates(self.values)
        elif not self.titles and all(v.isascii() and v.isdecimal() for v in self.values):
            steps = np.array([int(value[:15]) for value in self.values])
        if steps is not None and (np.diff(steps).astype(int) > 0).all():
            places = (steps - steps[0]).astype(int)
            if places[-1] < _MOST_STEPS:
                return places, list(map(str, steps[0] + np.arange(places[-1] + 1)))
        books = {value.rpartition(": ")[0] for value in self.values}
        is_one_book = self.titles and len(books) == 1
        labels = [value.rpartition(": ")[2] if is_one_book else value for value in self.values]
        return np.arange(len(labels)), labels


def _dates(values: tuple[str, ...]) -> np.ndarray | None:
    try:
        return np.array(values, "datetime64")
    except ValueError:  # the 30th of February
        return None


def scale_of(
    corpus: Corpus, name: str, period: str | None = None, group: int | None = None
) -> Task[Scale]:
    parts = yield from parts_with(corpus, name, "along")
    name = parts.documents.field_named(name, "along")
    field = parts.documents.field(name)
    kept = np.diff(parts.ranges).ravel() > 0
    if group is not None:
        kept &= groups_of(corpus).of[parts.owners] == group
    if period and not _has_days(field):
        if period != AUTO and field.days is None:
            cause = tr("The field “{name}” holds no dates.", name=name)
            raise StudioError(cause, tr("Choose a field of dates, or do not gather them."), by=None)
        period = None if period == AUTO else period
    if period == AUTO:
        assert field.days is not None
        days = np.unique(field.days[field.of[kept]])
        fitting = (p for p, size in PERIODS.items() if len(set(days // size)) <= _MOST_POINTS)
        period = next(fitting, "year")
    field = field.by(period) if period else field
    if BLANK in field.names:
        kept &= field.of != field.names.index(BLANK)
    if not kept.any():
        cause = tr("No document here has a value for “{name}”.", name=name)
        raise StudioError(cause, tr("Choose another field."), along=None)
    own, ranges = field.take(np.flatnonzero(kept)).ordered(), parts.ranges[kept]
    titles: list[str] = []
    if field.counted:
        firsts = np.flatnonzero(kept)[np.unique(own.of, return_index=True)[1]].tolist()
        titles = [parts.documents.value("heading", n).removeprefix(BLANK) for n in firsts]
    tokens, words = (
        np.bincount(own.of, sizes).astype(np.int64)
        for sizes in (np.diff(ranges).ravel(), _words_in(corpus, ranges))
    )
    return Scale(name, period, own.names, tuple(titles), tokens, words, ranges, own.of)


def _has_days(field: Field) -> bool:
    """Whether it holds dates that are more than years."""
    return field.days is not None and bool((field.days % 10_000).any())


def _words_in(corpus: Corpus, ranges: Ints) -> Ints:
    if corpus.tokenizer.keeps_spaces:
        return np.diff(ranges).ravel()
    marks = ~is_word(corpus)
    others = [np.flatnonzero(marks.take(corpus.ids[p])) + p.start for p in chunks(len(corpus.ids))]
    before = np.concatenate(others).searchsorted(ranges)
    return np.diff(ranges - before).ravel()


def ordered_fields(corpus: Corpus) -> list[str]:
    """Those along which a trend can run, judged by some of the documents."""
    documents = corpus.library.documents
    some = range(0, len(documents), len(documents) // 150 + 1)

    def is_ordered(name: str) -> bool:
        sample = Field.of_values(documents.value(name, n) for n in some)
        return len(set(sample.names) - {BLANK}) > 1 and sample.has_an_order

    return [name for name in fields_of(corpus) if name == CHAPTER or is_ordered(name)]


def usual_field(corpus: Corpus, group: int | None = None) -> str | None:
    """What a reader expects a trend to run along: a novel's chapters, or else the dates."""
    documents, groups = corpus.library.documents, groups_of(corpus)
    own = np.arange(len(documents)) if group is None else np.flatnonzero(groups.of == group)
    files = np.unique(documents.files[own]).tolist()
    if len(files) == 1 and has_chapters(corpus):
        book = corpus.library.files[files[0]]
        if len(book.chapters) > 1 or book.outline:
            return CHAPTER
    dated = {file.rows.roles.date for file in documents.own.files if file.rows}
    names = ("date", "year", "datum", "jahr", "année", "año", "год", "日期", "年份", "年")
    found = [n for n in ordered_fields(corpus) if n in dated or caseless(n) in names]
    found.sort(key=lambda name: (name not in dated, caseless(name) != "date"))
    return found[0] if found and len(own) > 1 else None
