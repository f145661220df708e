"""Cutting a long text into blocks that can each be cleaned and tokenized alone."""

import itertools
import re
from collections.abc import Iterable, Iterator

import regex

from lmstudio.text.cleaning import normalise

BLOCK = 1 << 16  # characters; no single call on this many holds other threads up for long

# The best place to cut first. Each is searched from the right.
_CUTS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        r"(?<![\p{Han}\p{Hiragana}\p{Katakana}ー])\n",  # there a word may run over a line end
        r"\n",
        r"\s(?=[A-Za-z])",
        r"\s(?=\S)",
        r"\p{Po}(?<![.,'])(?=\p{L})",
        r"\p{L}(?=\p{L})",
    )
]
_GUTENBERG = re.compile(
    r"^[ \t]*(?:\*{3}\s*(?:(START)|END) OF TH(?:E|IS) PROJECT GUTENBERG(?:[^*]{0,300}\*{3})?"
    r"|End of (?:the |this )?Project Gutenberg"
    r"|(\*END\*? ?THE SMALL PRINT|\*SMALL PRINT!.{0,200}\*END\*)).*\n?",  # until about 2003
    re.IGNORECASE | re.MULTILINE,
)


def cut_into_blocks(pieces: Iterable[str]) -> Iterator[str]:
    pending = ""
    for piece in pieces:
        pending += piece
        start = 0
        while len(pending) - start > 2 * BLOCK:  # so the last block is never a scrap
            cuts = (cut.search(pending, start + 1, start + BLOCK) for cut in _CUTS)
            stop = next((match.end() for match in cuts if match), start + BLOCK)
            yield normalise(pending[start:stop])
            start = stop
        pending = pending[start:]
        yield ""  # a sign of life while a slow reader fills the next block
    yield normalise(pending)


def has_boilerplate(block: str) -> bool:
    return bool(_GUTENBERG.search(block))


def without_boilerplate(blocks: Iterable[str]) -> Iterator[str]:
    """Keep what stands between Project Gutenberg's start and end marks, if there are any."""
    inside = None
    for block in blocks:
        kept, position = "", 0
        marks = list(_GUTENBERG.finditer(block))
        if inside is None and block:
            # The header ends at the last of the marks that open a text, if it begins with any.
            opening = itertools.takewhile(lambda mark: mark[1] or mark[2], marks)
            inside, position = True, max((mark.end() for mark in opening), default=0)
        for mark in marks:
            if mark.start() >= position:
                kept += block[position : mark.start()] if inside else ""
                inside, position = bool(mark[1]), mark.end()
        yield kept + block[position:] if inside else kept
