"""Which of the headings and divisions that a file marks are its chapters."""

import itertools
import re
from collections.abc import Sequence

from lmstudio.text.cleaning import normalise
from lmstudio.text.reading.chapters.headings import (
    CHAPTER,
    NAMED,
    PART,
    UNKNOWN,
    Heading,
    read_heading,
)
from lmstudio.text.reading.chapters.numbers import bare
from lmstudio.text.reading.formats.outline import BACK, Mark

_NO_CHAPTER = re.compile(
    r"(?:table of )?contents|title ?page|cover|copyright|dedication|acknowledge?ments?|index"
    r"|(?:foot|end)?notes|about the author|colophon|bibliography|references|imprint"
    r"|table(?: des matieres)?"
    r"|sommaire|inhalt(?:sverzeichnis)?|impressum|indice|оглавление|содержание|目录|目錄|目次|奥付"
)
_LEAST = 20  # bytes under a heading


def marked_chapters(text: bytes, marks: Sequence[Mark]) -> tuple[list[Heading], int]:
    """Their headings, and where the last chapter ends."""
    placed = _placed(text, marks)
    end = next((heading.start for mark, heading in placed if mark.level == BACK), len(text))
    levels = []
    for level in sorted({mark.level for mark, _ in placed} - {BACK}):
        # A heading of a higher level ends a chapter, but a table of contents has its own levels.
        above = [pair for pair in placed if level // 10 * 10 <= pair[0].level <= level]
        stops = [heading.start for _, heading in above[1:]] + [end]
        own = [
            (heading, stop)
            for (mark, heading), stop in zip(above, stops, strict=True)
            if (mark.level == level or heading.kind in (NAMED, CHAPTER))
            and heading.start < end
            and stop - heading.stop >= _LEAST
            and not _NO_CHAPTER.fullmatch(bare(heading.label).strip(" .:"))
        ]
        numbered = [n for n, (heading, _) in enumerate(own) if heading.kind]
        if 2 * len(numbered) > len(own):  # what stands before and after these is no chapter
            own = own[numbered[0] : numbered[-1] + 1]
        sizes = [stop - heading.start for heading, stop in own]
        if len(own) > 1 and 2 * sum(sizes) > end - own[0][0].start and 4 * sum(sizes) > end:
            levels.append(([heading for heading, _ in own], own[-1][1]))
    for own_level in levels:
        if 2 * sum(heading.kind == CHAPTER for heading in own_level[0]) > len(own_level[0]):
            return own_level
    for upper, lower in itertools.pairwise(levels):
        if not _are_parts(upper[0], lower[0], end):
            return upper
    return levels[-1] if levels else ([], end)


def _placed(text: bytes, marks: Sequence[Mark]) -> list[tuple[Mark, Heading]]:
    """Each is found by the words that follow it, which its entry in the contents lacks."""
    placed, place = list[tuple[Mark, Heading]](), 0
    for mark in marks:
        opening = normalise(mark.opening).encode(errors="replace")
        if not opening.strip() or (start := text.find(opening, place)) < 0:
            continue
        own = normalise(mark.opening[: mark.length])
        lines = (mark.name or own or mark.opening.strip().partition("\n")[0][:40]).split("\n")
        lines = [" ".join(line.split()) for line in lines if line.strip()] or [""]
        if found := read_heading(lines[0]):
            found = found._replace(title=" ".join([found.title, *lines[1:]]).strip())
        else:
            found = Heading(0, 0, "", UNKNOWN, " ".join(lines)[:80], "")
        if mark.is_chapter:
            found = found._replace(kind=CHAPTER)
        place, stop = start, start + len(own.encode(errors="replace"))
        upper, above = placed[-1] if placed else (mark, found._replace(kind=""))
        is_numeral = above.kind not in ("", PART) and not above.title and upper.length
        if is_numeral and own and not found.kind and 0 <= start - above.stop < 4:
            placed[-1] = upper, above._replace(stop=stop, title=found.label)  # its title
        else:
            placed.append((mark, found._replace(start=start, stop=stop)))
    return placed


def _are_parts(upper: list[Heading], lower: list[Heading], end: int) -> bool:
    """Parts are called so, or have no text of their own. Or one of them is nearly the book."""
    if len(lower) < 1.5 * len(upper):
        return False
    starts = [heading.start for heading in upper] + [end]
    if max(b - a for a, b in itertools.pairwise(starts)) > 0.8 * end:
        return True
    if 2 * sum(heading.kind == PART for heading in upper) > len(upper):
        return True
    is_numbered = 2 * sum(bool(heading.kind) for heading in upper) > len(upper)
    below = {heading.start for heading in lower}
    bare_ones = sum(not below.isdisjoint(range(h.stop, h.stop + _LEAST)) for h in upper)
    has_titles = 2 * sum(bool(heading.title or not heading.kind) for heading in lower) > len(lower)
    return bare_ones == len(upper) and has_titles and not is_numbered
