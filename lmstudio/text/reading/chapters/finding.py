"""A book's chapters: from the structure of its file, or from headings that count upwards."""

import bisect
import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lmstudio.text.reading.chapters.headings import (
    CHAPTER,
    LAST,
    NAMED,
    PART,
    SECTION,
    TITLED,
    Heading,
    headings_in,
    read_heading,
)
from lmstudio.text.reading.chapters.structure import marked_chapters
from lmstudio.text.reading.formats.outline import Mark

# The kinds of heading, the surest first, and the bytes that their chapters must usually have.
_KINDS = {CHAPTER: 4, "roman": 60, "han": 60, "digits": 60, "words": 60}
_KINDS |= {SECTION: 60, TITLED: 400, PART: 60}
_PREFACE = 2000  # bytes of prose; less than this outside the chapters is a title page or contents


class Chapter(NamedTuple):
    """Or, without a label, a preface or an appendix."""

    start: int  # in the bytes of its book
    stop: int
    number: int = 0  # its own; where those start again, counted through the book
    label: str = ""  # no other in the book has it
    title: str = ""
    part: str = ""


def find_chapters(blocks: Sequence[bytes], marks: Sequence[Mark] = ()) -> tuple[Chapter, ...]:
    """None, or at least two. Title pages and tables of contents are in none of them."""
    text, found = b"".join(blocks), defaultdict[str, list[Heading]](list)
    for heading in headings_in(blocks):
        found[heading.kind].append(heading)
    written = _written_chapters(text, found)
    marked, end = marked_chapters(text, marks)
    is_spelt_out = written and written[0].kind in (CHAPTER, NAMED)
    if not marked or (is_spelt_out and len(written) > sum(h.kind == CHAPTER for h in marked) + 2):
        marked, end = written, len(text)
    parts = found[PART] if all(heading.kind != PART for heading in marked) else []
    return _chapters(text, marked, parts, end) if len(marked) > 1 else ()


def _written_chapters(text: bytes, found: dict[str, list[Heading]]) -> list[Heading]:
    best: list[Heading] = []
    for kind, least in _KINDS.items():
        own = _without_contents(_mended(found[kind]), len(text))
        own = _in_sequence(own, found[PART] * (kind != PART), strict=kind != CHAPTER)
        if len(own) < (2 if kind in (CHAPTER, PART, "roman") else 3):
            continue
        steps = [b.number == a.number + 1 for a, b in itertools.pairwise(own)]
        if kind == TITLED and 2 * sum(steps) < len(steps):  # as a play's numbered speakers do
            continue
        # Page numbers count upwards too, but they cut sentences in two.
        cut = sum(text[h.stop : h.stop + 99].lstrip()[:1].islower() for h in own)
        is_paging = kind != CHAPTER and 4 * cut > len(own)
        bodies = _bodies(own, len(text))
        is_a_part = kind != CHAPTER and 2 * own[0].start > len(text)  # as a numbered list is
        is_lopsided = kind != CHAPTER and len(own) > 2 and max(bodies) > 0.8 * len(text)
        if statistics.median(bodies) < least or is_paging or is_a_part or is_lopsided:
            continue
        if not best or own[0].start < best[0].start - len(text) / 2:  # it leaves far less out
            best = own
    if not best:
        return []
    # A prologue stands just before the first chapter, and an epilogue after the last one's start.
    first, last = best[0].start, best[-1].start
    before = [h for h in found[NAMED] if h.start < first][-1:]
    before = [h for h in before if not h.number and _prose(text[h.stop : first]) > 0.5]
    listed = [h.start for h in found[best[0].kind] if before and before[0].start < h.start < first]
    after = [h for h in found[NAMED] if h.start > last and h.number][:1]
    after = [h for h in after if _prose(text[h.stop : h.stop + _PREFACE]) > 0.5]
    return before * (len(listed) < 2) + best + after


def _bodies(headings: list[Heading], end: int) -> list[int]:
    """The bytes under each heading."""
    stops = [heading.start for heading in headings[1:]] + [end]
    return [stop - heading.stop for heading, stop in zip(headings, stops, strict=False)]


def _mended(headings: list[Heading]) -> list[Heading]:
    """A misprinted number is told by its neighbours."""
    mended = list(headings)
    for n, (earlier, heading) in enumerate(itertools.pairwise(headings), 1):
        if heading.number == LAST and earlier.is_numbered:
            mended[n] = heading._replace(number=earlier.number + 1)
    for n in range(1, len(headings) - 1):
        before, own, after = (heading.number for heading in headings[n - 1 : n + 2])
        if after == before + 2 > 2 and own != after and own != 1:
            mended[n] = headings[n]._replace(number=before + 1)
    return [heading for heading in mended if heading.number >= 0]


def _without_contents(headings: list[Heading], end: int) -> list[Heading]:
    """A table of contents is a run of headings with next to nothing under them."""
    runs: list[list[tuple[Heading, int]]] = []
    for heading, body in zip(headings, _bodies(headings, end), strict=False):
        if not runs or heading.number <= runs[-1][-1][0].number:
            runs.append([])
        runs[-1].append((heading, body))
    usual = [statistics.median_low(body for _, body in run) for run in runs]
    longest = max((size for size, run in zip(usual, runs, strict=True) if len(run) > 1), default=0)
    are_thin = [size < max(min(longest / 8, 600), 4) for size in usual]  # with titles, summaries
    are_lists = [
        (size < 4 and len(run) > 1) or (is_thin and len(run) > 2)
        for run, size, is_thin in zip(runs, usual, are_thin, strict=True)
    ]
    return [
        heading
        for n, run in enumerate(runs)
        if not (are_thin[n] and any(are_lists[max(n - 1, 0) : n + 2]))
        for heading, _ in run
    ]


def _in_sequence(headings: list[Heading], parts: list[Heading], strict: bool) -> list[Heading]:
    """Without repeats, such as running heads, and strays."""
    kept: list[Heading] = []
    for heading, after in itertools.zip_longest(headings, headings[1:]):
        last, then = kept[-1].number if kept else 0, after.number if after else -1
        if kept and heading.number == 1 and _between(parts, kept[-1].start, heading.start):
            kept.append(heading)  # after a part that has one chapter
            continue
        if kept and heading.number == last and (heading.title == kept[-1].title or strict):
            continue
        if heading.number != last + 1 and then == last + 1 and heading.number:
            continue
        goes_on = 0 < heading.number - last <= 1 + bool(kept)
        if not strict or goes_on or (then == heading.number + 1 and heading.number < 1000):
            kept.append(heading)
    return kept


def _between(headings: list[Heading], start: int, stop: int) -> list[Heading]:
    first, after = (bisect.bisect_left(headings, (place,)) for place in (start, stop))
    return headings[first:after]


def _prose(text: bytes) -> float:
    """The share of it that is in long lines which are no headings."""
    lines = text.decode(errors="ignore").split("\n")
    long = [line for line in lines if len(line.strip().encode()) > 50 and not read_heading(line)]
    return sum(map(len, long)) / max(sum(map(len, lines)), 1)


def _chapters(
    text: bytes, headings: list[Heading], parts: list[Heading], end: int
) -> tuple[Chapter, ...]:
    numbers = [heading.number for heading in headings if heading.is_numbered]
    restarts = any(a >= b for a, b in itertools.pairwise(numbers))
    chapters, within, seen = list[Chapter](), dict[str, str](), Counter[str]()
    number = numbers[0] - 1 if numbers and not restarts else 0
    for n, heading in enumerate(headings):
        previous, start = headings[n - 1].stop if n else 0, heading.start
        for part in _between(parts, previous, heading.start):
            if heading.number <= 1 or heading.start - part.stop < 300:
                within[part.word] = part.label  # a volume may hold books
                is_near = n and heading.start - part.stop < _PREFACE
                start = min(start, part.start) if is_near else start
        part_name, label = ", ".join(within.values()), heading.label
        if restarts and part_name and heading.kind != NAMED:
            label = f"{part_name}, {label}"
        seen[label] += 1
        label += f" ({seen[label]})" * (seen[label] > 1)
        if heading.is_numbered and not restarts:
            number = heading.number
        elif n or heading.kind != NAMED:  # a prologue is chapter 0
            number += 1
        if chapters:
            chapters[-1] = chapters[-1]._replace(stop=start)
        chapters.append(Chapter(start, end, number, label, heading.title, part_name))
    front, back = (
        [Chapter(start, stop)] if (stop - start) * _prose(text[start:stop]) > _PREFACE else []
        for start, stop in ((0, chapters[0].start), (end, len(text)))
    )
    return (*front, *chapters, *back)
