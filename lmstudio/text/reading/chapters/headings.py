"""Lines that may be headings. Whether they are is settled by their sequence, in finding.py."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lmstudio.text.reading.chapters.numbers import HAN, bare, read_number

CHAPTER, SECTION, PART, NAMED, TITLED = "chapter", "section", "part", "named", "titled"
UNKNOWN = -1  # a number that is absent or misprinted
LAST = -2  # as in "Chapter the Last"

_WORDS = {
    CHAPTER: "chapter chap chapitre kapitel capitel hauptstuck capitulo cap capitolo глава stave "
    "回 章 话 話",
    SECTION: "canto chant gesang песнь letter lettre brief carta письмо tratado abschnitt 节 節 夜",
    PART: "book part volume vol epilogue livre partie tome buch teil theil band libro parte tomo "
    "книга часть том 部分 部 卷 巻 篇 編 编 集",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_OPENINGS = "prologue prolog prologo пролог 楔子 序章 引子 プロローグ"
_CLOSINGS = "epilogue epilog epilogo эпилог conclusion 尾声 尾聲 终章 終章 最終章 エピローグ"
_NAMED = dict.fromkeys(_OPENINGS.split(), 0) | dict.fromkeys(_CLOSINGS.split(), 1)
_NAMED = {bare(word): value for word, value in _NAMED.items()}

_ORNAMENTS = " \t\u3000\u00a0#*_=~-–—[]()（）【】〔〕◆◇■●"
_NUMERAL = rf"[\d{HAN}]{{1,8}}"
_EASTERN = re.compile(
    rf"(?:正文\s*)?(?P<label>(?:第\s*|(?={_NUMERAL}章(?: |$)))(?P<number>{_NUMERAL})\s*"
    r"(?P<word>部分|[回章话話节節部卷巻篇編编集]|夜(?= |$)|$)"
    rf"|(?P<first>[卷巻]|その|其の?)[之の第]?(?P<second>{_NUMERAL})|(?P<third>[上中下])[卷巻部篇編])"
)
_SENTENCE = re.compile(r"[合はのでをにがもと目]|[的中里裡说說是](?:.{12}|.*\W)|.*[，；「“]|.{31}")
_LAST = re.compile(r"last|dernier|ultimo|последняя|(?:.* )?letztes?")
_SUMMARY = re.compile(
    r", (?:in which|wherein|où|dans lequel|worin|in dem|donde|en el que|в которой|и последняя)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*[º°ª]?")
_SEPARATOR = re.compile(r"[\s_*]*[.:：．、)\]】–—-]")
_STOP = re.compile(r"[^\W\dA-ZА-Я][.!?][\"”’»]?$")
# Only these lines are looked at: those that begin with a numeral, those with a word for a chapter
# at or near their start, and short ones that stand apart.
_ACCENTED = ("épilogue", "capítulo", "prólogo", "epílogo")
_OPENERS = "|".join(
    dict.fromkeys(
        form[:5] for word in (*_KINDS, *_NAMED, *_ACCENTED) for form in (word.title(), word.upper())
    )
)
_LIKELY = re.compile(
    r"\n(?=[^a-zа-я\n])(?=[ \t\u3000\u00a0#*_=\[【（(—-]*+"
    rf"(?:[\d{HAN}第上中下正そ其プエ]|[IVXLCХІ]++\b|{_OPENERS})"
    r"|(?<=\n\n)[^\n]{1,50}+(?<![,:;!?”\"»」。])\n"
    r"|(?:Das )?\S++ (?:K[aA]|Cha|CHA|Haupts|[гГ][лЛ]))"
    r"([^\n]{1,300}+)(?=\n)"
)


class Heading(NamedTuple):
    start: int  # of its line, in bytes
    stop: int
    kind: str  # one of the above, or how a numeral that stands alone is written
    number: int
    label: str  # as "Chapter IV"
    title: str

    @property
    def is_numbered(self) -> bool:
        return self.kind != NAMED and self.number >= 0

    @property
    def word(self) -> str:
        """The one that says what it is, such as "book"."""
        return next((word for word in _KINDS if word in bare(self.label)), "")


def headings_in(blocks: Sequence[bytes]) -> Iterator[Heading]:
    offset, before = 0, "\n\n"
    for data in blocks:
        own = data.decode()
        text = before + own + "\n" * (data is blocks[-1])
        place, byte = len(before), offset
        lines = list(_LIKELY.finditer(text, len(before) - 1))
        is_list = len(lines) > max(len(own) / 25, 300)
        for line in () if is_list else lines:
            start, stop = line.span(1)
            if not (found := read_heading(line[1])):
                continue
            above = text[text.rfind("\n", 0, start - 1) + 1 : start - 1].strip()
            if (
                len(above) > 40
                and (above[-1].islower() or above[-1] == ",")
                and not read_heading(above)
            ):
                continue  # a sentence runs on into it
            below = text[stop + 1 : stop + 200].split("\n")
            if found.kind == TITLED and (above or below[0].strip()) and line[1].isascii():
                continue
            byte, place = byte + len(text[place:start].encode()), start
            title = found.title or _title_among(below)
            yield found._replace(start=byte, stop=byte + len(line[1].encode()), title=title)
        offset, before = offset + len(data), text[-100:]


@functools.lru_cache(4096)  # a play names its speakers again and again
def read_heading(line: str) -> Heading | None:
    line = " ".join(line.strip(_ORNAMENTS).split())
    if eastern := _EASTERN.match(line):
        rest = line[eastern.end() :]
        if "。" in rest or len(rest) > 60 or (rest[:1].isalpha() and _SENTENCE.match(rest)):
            return None
        if rest.startswith(("，", ",")):
            return None
        written = (
            eastern["number"] or eastern["second"] or str("上中下".index(eastern["third"]) + 1)
        )
        kind = _KINDS.get(
            eastern["word"] or eastern["first"] or "卷" * bool(eastern["third"]), SECTION
        )
        number = read_number(written)
        return _heading(kind, number[0], line[eastern.start("label") :], rest) if number else None
    line = re.sub(r"^(\w+ (?:[IVXLC]+|\d+))-(?=[A-Z])", r"\1 - ", line)
    words = list(_WORD.finditer(line[:80]))[:7]
    if not words or words[0].start() or line[0].islower():
        return None
    names = bare(" ".join(word[0] for word in words)).split(" ")
    if len(names) != len(words):
        return None
    key = next((n for n, name in enumerate(names[:5]) if name in _KINDS), None)
    if key is not None:
        if key:  # Erstes Kapitel
            spans = [(int(names[0] in ("the", "das")), key, key)]
        else:  # Chapter Twenty One, Book the First
            first = 1 + (names[1:2] == ["the"])
            spans = [(first, last + 1, last) for last in reversed(range(first, len(words)))]
        for first, after, last in spans:
            written = line[words[first].start() : words[after - 1].end()].rstrip("°")
            number = (LAST, "") if _LAST.fullmatch(bare(written)) else read_number(written)
            if number and _is_title(rest := line[words[last].end() :]):
                return _heading(_KINDS[names[key]], number[0], line, rest)
        if len(words) == 2 and _KINDS[names[key]] == CHAPTER:
            return _heading(CHAPTER, UNKNOWN, line, "")
    rest = line[words[0].end() :]
    if names[0] in _NAMED and _is_title(rest) and len(rest) < 60:
        return _heading(NAMED, _NAMED[names[0]], line, rest)
    if len(line) < 30 and (number := read_number(line.rstrip(".:．、"))):
        return _heading(number[1], number[0], line, "")
    number = read_number(words[0][0]) if 2 < len(rest) < 80 else None
    if number and number[1] != "words" and not rest[1].isdigit() and _is_title(rest):
        is_sentence = rest.endswith(":") or (_STOP.search(rest) and rest.count(" ") > 6)
        return None if is_sentence or "。" in rest else _heading(TITLED, number[0], line, rest)
    return None


def _is_title(rest: str) -> bool:
    """Whether what follows a number is a title, and not the rest of a sentence."""
    if _SEPARATOR.match(rest):
        return not rest[1:2].isdigit()
    if _SUMMARY.match(rest := rest.strip()):
        return True
    if part := re.match(r", (\w+) ", rest):  # Book II, Chapter 3
        return bare(part[1]) in _KINDS
    is_sentence = _STOP.search(rest) and any(len(w) > 3 and w.islower() for w in rest.split())
    return not (rest[:1].islower() or rest.startswith((*",;'’?!",)) or is_sentence)


def _heading(kind: str, number: int, line: str, rest: str) -> Heading:
    title = rest.lstrip(_ORNAMENTS + ".,:：．、")
    inner = read_heading(title[max(title.find(" 第"), 0) :]) if kind == PART else None
    if inner and inner.kind == CHAPTER:
        return inner._replace(label=line.removesuffix(inner.title).rstrip(_ORNAMENTS + ".:"))
    return Heading(0, 0, kind, number, line.removesuffix(rest).rstrip(".:．、"), title)


def _title_among(below: list[str]) -> str:
    """A short line of its own under a heading."""
    lines = below[1:] if len(below) > 1 and not below[0].strip() else below
    title = lines[0].strip(_ORNAMENTS)
    is_alone = len(lines) > 1 and not lines[1].strip() and len(title.encode()) < 70
    is_prose = title.endswith((*',:。」”"',)) or _STOP.search(title)
    return title if is_alone and not is_prose and not read_heading(title) else ""
