"""SRT, WebVTT, SBV and ASS subtitles. A film is one document, since sentences run on between cues.

pysubs2 1.8 reads only ASS here: in the others it takes comments and cue names for speech.
"""

import html
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lmstudio.base.language import tr
from lmstudio.text.formats.extracted import Extracted, Uninterpreted
from lmstudio.text.formats.plain import lines_of, read_text
from lmstudio.text.options import TextOptions

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,:]\d+)?"
_TIMING = re.compile(rf"\s*{_TIME}(?:\s*--?>\s*{_TIME}|,\d+:\d+:\d+\.\d+$)")
_TIMED_WORD = re.compile(rf"<{_TIME}>")
_TAG = re.compile(
    rf"<rt\b[^<>]*>[^<]*|</?(?:[ibusvc]|font|span|lang|ruby|rt)(?:[\s.][^<>]*)?>|<{_TIME}>"
    r"|\{\\[^{}]*\}|\{/?[ibu]\}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br\s*/?>|\\N", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")


def read_cues(data: bytes, options: TextOptions) -> Extracted:
    source = read_text(data, options.encoding)
    return replace(source, pieces=_spoken(_cues(_lines(source))))


def read_ass(data: bytes, options: TextOptions) -> Extracted:
    source = read_text(data, options.encoding)
    return replace(source, pieces=_spoken(_dialogue(source)))


def _lines(source: Extracted) -> Iterator[str]:
    return map(str.strip, itertools.chain.from_iterable(lines_of(source.pieces)))


def _spoken(lines: Iterable[str]) -> Iterator[str]:
    remaining, found = (line + "\n" for text in lines if (line := text.strip())), False
    while text := "".join(itertools.islice(remaining, 1000)):
        found = True
        yield text
    if not found:
        raise Uninterpreted(tr("No subtitles were found in it, so it was read as plain text."))


def _cues(lines: Iterator[str]) -> Iterator[str]:
    inside = is_vtt = rolling = False
    before, shown = "", ""
    for line, following in itertools.pairwise(itertools.chain(lines, [""])):
        is_vtt |= not inside and line.startswith("WEBVTT")
        if _TIMING.match(line):
            inside = True
        elif _TIMING.match(following) and (line.isdecimal() or (is_vtt and not before)):
            pass  # the number or name of the next cue
        elif is_vtt and not before and line.partition(" ")[0] in ("NOTE", "STYLE", "REGION"):
            inside = False
        elif inside and line:
            # Automatic captions time each word, and then show the line again above the next.
            timed = bool(_TIMED_WORD.search(line))
            rolling |= timed
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub("", line))
            if timed or not rolling or text != shown:
                yield from _BREAK.split(shown := text)
        before = line


def _dialogue(source: Extracted) -> Iterator[str]:
    import pysubs2

    try:
        script = pysubs2.SSAFile.from_string("".join(source.pieces))
    except (pysubs2.exceptions.Pysubs2Error, ValueError, LookupError):
        return
    events = [(event.start, event.plaintext) for event in script if event.is_text]
    # Events may stand in any order, and one line may be drawn in several layers.
    for _, text in sorted(dict.fromkeys(events), key=lambda event: event[0]):
        yield from text.split("\n")
