"""Numbers and tokens as people read them, the same in the window, the terminal and reports."""

import math

_VISIBLE = {code: chr(0x2400 + code) for code in range(32)} | str.maketrans(
    {" ": "␣", "\t": "⇥", "\n": "↵", "\u00a0": "⍽", "\u3000": "□"}
)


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
    return f"{count:.0f} bytes"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{1 if 0 < seconds < 1 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
