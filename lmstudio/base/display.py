"""Numbers and tokens as people read them, the same in the window, the terminal and reports."""

import math

from lmstudio.base.language import mark_count, tr, tr_count

_VISIBLE = {code: chr(0x2400 + code) for code in range(32)} | str.maketrans(
    {" ": "␣", "\t": "⇥", "\n": "↵", "\u00a0": "⍽", "\u3000": "□"}
)
_COUNTS = {
    "character": mark_count("{count:,} character", "{count:,} characters"),
    "document": mark_count("{count:,} document", "{count:,} documents"),
    "file": mark_count("{count:,} file", "{count:,} files"),
    "hit": mark_count("{count:,} hit", "{count:,} hits"),
    "line": mark_count("{count:,} line", "{count:,} lines"),
    "parameter": mark_count("{count:,} parameter", "{count:,} parameters"),
    "passage": mark_count("{count:,} passage", "{count:,} passages"),
    "path": mark_count("{count:,} path", "{count:,} paths"),
    "step": mark_count("{count:,} step", "{count:,} steps"),
    "subword": mark_count("{count:,} subword", "{count:,} subwords"),
    "time": mark_count("{count:,} time", "{count:,} times"),
    "token": mark_count("{count:,} token", "{count:,} tokens"),
    "word": mark_count("{count:,} word", "{count:,} words"),
}


def visible(token: str) -> str:
    """A token with its spaces, tabs and line ends drawn."""
    return token.translate(_VISIBLE)


def perplexity(loss: float) -> float:
    return math.inf if loss > 700 else math.exp(loss)  # exp overflows just past 709


def figure(value: float | None) -> str:
    """About three significant digits: 0.0021, 5.13, 141.2, 10,000."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞"
    size = abs(value)
    if size >= 1e9 or size < 1:
        return f"{value:.3g}"
    return f"{value:,.{2 if size < 100 else 1 if size < 1000 else 0}f}"


def percent(share: float) -> str:
    return "<0.01%" if 0 < share < 1e-4 else f"{share:.{2 if 0 < share < 0.01 else 1}%}"


def byte_size(count: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3)):
        if count >= scale:
            return f"{count / scale:,.1f} {unit}"
    return tr("{count:.0f} bytes", count=count)


def duration(seconds: float) -> str:
    if seconds < 120:
        return tr("{seconds} s", seconds=f"{seconds:.{1 if 0 < seconds < 1 else 0}f}")
    if seconds < 7200:
        return tr("{minutes:.0f} min", minutes=seconds / 60)
    return tr("{hours:.1f} h", hours=seconds / 3600)


def counted(count: int, noun: str) -> str:
    """A number of things, such as "3 tokens". `noun` is a key of the table above."""
    return tr_count(*_COUNTS[noun], count)
