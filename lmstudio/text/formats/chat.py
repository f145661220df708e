"""WhatsApp's text export, from Android or an iPhone, with the dates of any country."""

import itertools
import re
from collections.abc import Iterable, Iterator

from lmstudio.text.formats.plain import lines_of
from lmstudio.text.formats.tables.table import Table, of_rows

_DATE = r"\d{1,4}\u200f?[./-] ?\d{1,2}\u200f?[./-] ?\d{1,4}\.?"
_HALF_DAY = r"(?:[^\W\d][^\d\]\n:,-]{0,11}?)?"  # PM, p. m., 下午
_CLOCK = r"\d{1,2}[:.h]\d\d"
_STAMPS = [
    re.compile(rf"[\u200e\u200f ]*{pattern}\s+")
    for pattern in (
        rf"(?P<date>{_DATE})[,،]?\s+(?P<time>{_HALF_DAY}{_CLOCK}\s?{_HALF_DAY})\s+[-–]",
        rf"\[(?P<date>{_DATE})[,،]?\s+(?P<time>{_HALF_DAY}{_CLOCK}(?:[:.]\d\d)?\s?{_HALF_DAY})\]",
        rf"\[(?P<time>{_HALF_DAY}{_CLOCK}\s?{_HALF_DAY}), (?P<date>{_DATE})\]",  # copied by hand
    )
]
# A notice such as `Anna changed the subject to "a: b"` has no sender.
_SENDER = re.compile(r'(?!(?:INFO|DEBUG|WARN|WARNING|ERROR)\b)([^:："“\n]{1,60})(?::\s|：)')
_UNSEEN = dict.fromkeys(map(ord, "\u200e\u200f\u202a\u202c\u2068\u2069"))
_NOT_WRITTEN = re.compile(
    r"""\A(?: \u200e.*                          # an iPhone marks every notice, in any language
    | <[^<>\d\n]{4,40}> | <attached:.*> | null  # <Media omitted>, in any language
    | (?:image|video|audio|sticker|GIF|document|Contact\ card)\ omitted
    | (?:This\ message\ was\ deleted|You\ deleted\ this\ message)\.?
    | Missed\ (?:voice|video)\ call
    | (?:[A-Z]{3}-\d{8}-WA\d+\.\w+\ \(.*\)|.*\ \(file\ attached\))
    )$
    | (?:\u200e<[^<>\n]{4,80}>|<This\ message\ was\ edited>|\u200e\w+\ omitted)\Z""",
    re.VERBOSE | re.MULTILINE,
)


def as_chat(opening: str, pieces: Iterable[str]) -> Table | None:
    """The messages of a text, if its `opening` is that of a chat. Otherwise nothing is read."""
    lines = [line for line in opening[:20_000].split("\n") if line.strip()]
    stamp = next((stamp for stamp in _STAMPS if any(map(stamp.match, lines[:3]))), None)
    if stamp is None:
        return None
    stamped = [match for line in lines if (match := stamp.match(line))]
    sent = sum(bool(_SENDER.match(match.string, match.end())) for match in stamped)
    if 3 * sent < len(stamped):  # a diary or a log
        return None
    names = ["date", "time", "sender", "message"]
    return of_rows(names, _messages(lines_of(pieces), stamp), text=3, group=2)


def _messages(batches: Iterable[list[str]], stamp: re.Pattern[str]) -> Iterator[list[list[str]]]:
    head: list[str] = []  # empty within a notice
    written: list[str] = []
    for lines in itertools.chain(batches, [None]):
        rows = []
        for line in lines or [""]:
            if not (match := stamp.match(line)) and line:
                written.append(line)
                continue
            if head and (text := _NOT_WRITTEN.sub("", "".join(written).strip()).strip()):
                rows.append([*head, text])
            head, written = [], []
            if match and (sender := _SENDER.match(line, match.end())):
                name = sender[1].translate(_UNSEEN).strip("~ \u202f\u00a0")
                head, written = [match["date"], match["time"], name], [line[sender.end() :]]
        yield rows
