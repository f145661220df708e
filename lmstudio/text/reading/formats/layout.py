"""Runs of text and the breaks between them, laid out as a browser or word processor would."""

import re

from lmstudio.text.reading.formats.outline import Outline

WORD_BREAK = "word break"  # a space only where two words would otherwise touch
LINE, PARAGRAPH = "\n", "\n\n"

_GAPS = ("", WORD_BREAK, " ", LINE, PARAGRAPH)  # where two meet, the later in this list is kept
_SPACES = re.compile(r"[ \t\r\n\f]+")
_NOTE_MARK = re.compile(r"\s*(?:\[\w{1,3}\]|[*†‡§]+)\s*")
_WORD_ENDING = re.compile(r"st|nd|rd|th|[eè]r?e?s?|[eè]mes?|res?|mes?|lles?|[oa]s?|rs?|d", re.I)


class Layout:
    def __init__(self, outline: Outline | None = None) -> None:
        self.outline = outline or Outline()
        self._pieces: list[str] = []
        self._pending = ""  # the gap that will be written before the next text
        self._last = ""  # the last character so far

    def gap(self, gap: str) -> None:
        """Gaps in a row merge into the widest, and none is written at the start or the end."""
        self._pending = max(self._pending, gap, key=_GAPS.index)

    def break_line(self) -> None:
        """Two in a row leave an empty line."""
        self._pending = PARAGRAPH if LINE in self._pending else LINE

    def join(self) -> None:
        """What comes next continues the last word."""
        self._pending = ""

    def write(self, text: str) -> None:
        """Text whose white space is kept."""
        if text:
            gap = self._pending if self._last else ""
            if gap == WORD_BREAK:
                gap = " " * (self._last.isalnum() and text[0].isalnum())
            self._pieces.append(gap + text)
            self.outline.add(gap, text)
            self._pending, self._last = "", text[-1]

    def collapse(self, text: str) -> None:
        """Text in which any run of white space becomes one space, as in HTML."""
        self.trim(_SPACES.sub(" ", text), " ")

    def trim(self, text: str, blank: str) -> None:
        """Text whose `blank` at either end merges with the breaks around it."""
        self.gap(blank * text.startswith(blank))
        self.write(text.strip(blank))
        self.gap(blank * text.endswith(blank))

    def superscript(self, text: str) -> None:
        """A footnote mark is dropped, the "st" of "1st" is joined on, an exponent is a word."""
        gap = "" if _WORD_ENDING.fullmatch(text.strip()) else WORD_BREAK
        self.gap(gap)
        if not _NOTE_MARK.fullmatch(text):
            self.collapse(text)
        self.gap(gap)

    def take(self) -> str:
        """What has been laid out since the last call."""
        text = "".join(self._pieces)
        self._pieces.clear()
        return text

    def finish(self) -> str:
        return self.take() + LINE * bool(self._last)
