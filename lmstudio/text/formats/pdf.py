"""PDF, which stores placed letters and no paragraphs, so those are found from the layout."""

import re
import statistics
import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from lmstudio.text.formats.plain import Extracted, Unreadable

_PDFIUM = threading.Lock()  # the library must never run on two threads at once
_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")  # U+FFFE stands for the hyphen of a broken word
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\u00ad": ""})


class _Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    height: float


def read_pdf(data: bytes, encoding: str | None) -> Extracted:
    return Extracted("PDF", _pages(data))


def _pages(data: bytes) -> Iterator[str]:
    import pypdfium2

    document, found = None, False
    try:
        with _PDFIUM:
            document = pypdfium2.PdfDocument(data)
            pages = len(document)
        for number in range(pages):
            with _PDFIUM:
                page = document[number]
                lines = _lines(page.get_textpage())
                page.close()
            found |= bool(lines)
            yield _with_paragraphs(lines).translate(_LIGATURES)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise Unreadable(
                "This PDF is locked with a password. Save an unlocked copy."
            ) from error
        raise Unreadable("It is not a complete PDF. Download or export it again.") from error
    finally:
        if document is not None:
            with _PDFIUM:
                document.close()
    if not found:
        raise Unreadable("This PDF has no text; it is probably scanned. Run it through OCR first.")


def _lines(page: Any) -> list[_Line]:
    last = page.count_chars() - 1
    lines = []
    for match in _LINE.finditer(page.get_text_range()):
        if text := match[0].strip():
            left, bottom, _, top = page.get_charbox(min(match.start(), last), loose=True)
            right = page.get_charbox(min(match.end() - 1, last), loose=True)[2]
            lines.append(_Line(text, left, right, bottom, top - bottom))
    if len(lines) > 1 and lines[-1].text.isdigit():
        lines.pop()  # the page number
    return lines


def _with_paragraphs(lines: list[_Line]) -> str:
    """A paragraph ends at a wider gap, before an indent, or with a sentence on a short line."""
    if not lines:
        return ""
    drops = [above.bottom - below.bottom for above, below in pairwise(lines)]
    leading = statistics.median_low([drop for drop in drops if drop > 0] or [0.0])
    width = statistics.median_high(line.right - line.left for line in lines)
    parts = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        ends_sentence = line.text[-1] in '.!?:"”。！？'
        ends = ends_sentence and line.right - line.left < 0.8 * width
        if following:
            ends |= line.bottom - following.bottom > 1.35 * leading > 0
            ends |= ends_sentence and 0.5 < (following.left - line.left) / (line.height or 1) < 5
        broken = line.text.endswith("\ufffe")
        parts.append(line.text[:-1] if broken else line.text + ("\n\n" if ends else "\n"))
    return "".join(parts)
