"""What keywords compare: a group, a file, the documents with FIELD=VALUE, or half of a text."""

from contextlib import suppress

import numpy as np

from lmstudio.base.arrays import Ints
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import Task
from lmstudio.stats.divisions import document_ranges, parts_with
from lmstudio.stats.groups import documents_named
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.fields.own import CHAPTER, FILE
from lmstudio.text.reading.formats.tables.table import caseless

HALVES = {"first half": mark("The first half"), "second half": mark("The second half")}


def is_no_group(name: str) -> bool:
    return "=" in name or ".." in name or "|" in name or bool(half_in(name))


def half_in(name: str) -> str:
    """Which half it names, as in "first half" or "emma.txt: second half"."""
    half = caseless(name.rpartition(": ")[2]).replace("-", " ")
    return half if half in HALVES else ""


def title_of(name: str) -> str:
    """A side in the reader's words."""
    if half := half_in(name):
        whose = name.rpartition(": ")[0]
        return (
            tr("{half} of {name}", half=tr(HALVES[half]), name=whose) if whose else tr(HALVES[half])
        )
    field, sign, values = name.partition("=")
    low, dots, high = values.partition("..")
    if dots and bool(low) != bool(high) and "|" not in values:
        values = f"≥ {low}" if low else f"≤ {high}"
    return f"{field}: {values.replace('..', '–')}" if sign else name


def ranges_named(corpus: Corpus, name: str, setting: str = "keywords") -> Task[Ints]:
    """[ranges, 2] of tokens, each within a document. A bare value is one of the groups' field."""
    documents = corpus.library.documents
    try:
        return document_ranges(corpus)[documents_named(corpus, name)]
    except StudioError as error:
        unknown = StudioError(error.cause, error.remedy, **{setting: None})
    if half := half_in(name):
        ranges = _half(corpus, second=half == "second half")
        if whose := name.rpartition(": ")[0]:
            ranges = ranges[documents_named(corpus, whose)]
        return ranges[ranges[:, 1] > ranges[:, 0]]
    if "=" in name:
        parts = yield from parts_with(corpus, name.partition("=")[0], setting)
        return parts.ranges[parts.documents.meeting(name, setting=setting)]
    if (found := documents.grouping.matching(name)).any() and documents.grouped_by:
        return document_ranges(corpus)[found]
    for field in (CHAPTER, FILE) if is_no_group(name) or CHAPTER in documents.fields else ():
        with suppress(StudioError):
            return (yield from ranges_named(corpus, f"{field}={name}", setting))
    if "|" in name and found.any():  # senders
        return document_ranges(corpus)[found]
    raise unknown


def _half(corpus: Corpus, second: bool) -> Ints:
    """[documents, 2] for half of each file. Rows with dates are taken from the oldest on."""
    documents, ranges = corpus.library.documents, document_ranges(corpus)
    order = np.arange(len(documents)) if documents.by_date is None else documents.by_date
    order = order[documents.files[order].argsort(kind="stable")]
    lengths, edges = np.diff(corpus.starts), corpus.file_starts
    places = np.empty(len(order), np.int64)  # where each would begin in that order
    places[order] = lengths[order].cumsum() - lengths[order]
    middles = ((edges[:-1] + edges[1:]) // 2)[documents.files]
    ranges[:, int(not second)] = ranges[:, 0] + (middles - places).clip(0, lengths)
    return ranges
