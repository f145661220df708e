"""A line chart as inline SVG, written by hand so that a report needs neither Qt nor matplotlib."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from lmstudio.base.axes import linear_ticks, log_ticks, spread, tick_label
from lmstudio.base.language import tr

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 760, 340, 64, 12, 292


@dataclass(frozen=True)
class Curve:
    label: str
    points: Sequence[tuple[float, float]]
    colour: str
    faint: bool = False


def chart(
    curves: Sequence[Curve],
    x_title: str,
    y_title: str,
    log_x: bool = False,
    levels: Sequence[tuple[str, float]] = (),
    log_y: bool = True,
    names: Sequence[str] = (),  # for x = 0, 1, 2 and so on
) -> str:
    right = _WIDTH - (190 if levels else 16)
    lines = [
        [
            (math.log10(x) if log_x else x, math.log10(y) if log_y else y)
            for x, y in curve.points
            if (y > 0 or not log_y) and y < math.inf
        ]
        for curve in curves
    ]
    heights = [math.log10(value) for _, value in levels]
    xs = [x for line in lines for x, _ in line] or [0]
    ys = [y for line in lines for _, y in line] + heights or [0]
    x_low, x_high = min(xs), max(*xs, min(xs) + 1e-3)
    y_low, y_high = min(ys) - 0.04, (min(max(ys), max(heights) + 1) if heights else max(ys)) + 0.04
    if not log_y:
        y_low, y_high = 0, 1.05 * max(ys) or 1

    def across(x: float) -> float:
        return round(_LEFT + (x - x_low) / (x_high - x_low) * (right - _LEFT), 1)

    def up(y: float) -> float:
        return round(_BOTTOM - (min(y, y_high) - y_low) / (y_high - y_low) * (_BOTTOM - _TOP), 1)

    parts = []
    for tick in (log_ticks if log_y else linear_ticks)(y_low, y_high, 7):
        y = up(math.log10(tick) if log_y else tick)
        parts += [
            _rule(_LEFT, y, right, y, "grid"),
            _text(_LEFT - 8, y + 4, tick_label(tick), "end"),
        ]
    step = len(names) * (min(max(map(len, names), default=0), 24) + 6) // 100 + 1
    for n in range(step // 2, len(names), step):
        name = names[n] if len(names[n]) <= 24 else "…" + names[n][-23:]
        parts += [
            _rule(across(n), _TOP, across(n), _BOTTOM, "grid"),
            _text(across(n), _BOTTOM + 18, name),
        ]
    for tick in () if names else (log_ticks if log_x else linear_ticks)(x_low, x_high, 8):
        x = across(math.log10(tick) if log_x else tick)
        parts += [_rule(x, _TOP, x, _BOTTOM, "grid"), _text(x, _BOTTOM + 18, tick_label(tick))]
    for (label, _), height, place in zip(
        levels, heights, spread([-up(h) for h in heights], 14), strict=True
    ):
        parts += [
            _rule(_LEFT, up(height), right, up(height), "level"),
            _text(right + 6, 4 - place, label, "start"),
        ]
    for curve, line in zip(curves, lines, strict=True):
        path = " ".join(f"{across(x)},{up(y)}" for x, y in line * (2 if len(line) == 1 else 1))
        parts.append(
            f'<polyline points="{path}" stroke="{curve.colour}" class="{"faint" * curve.faint}"/>'
        )
    parts.append(_text((_LEFT + right) / 2, _HEIGHT - 8, x_title))
    parts.append(f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 14, y_title)}</g>')
    legend = "".join(
        f'<span><i class="{"faint" * c.faint}" style="background:{c.colour}"></i>'
        f"{escape(c.label)}</span>"
        for c in curves
    )
    title = escape(tr("{up} against {across}", up=y_title, across=x_title))
    return (
        f'<figure><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">'
        f"{''.join(parts)}</svg><figcaption>{legend}</figcaption></figure>"
    )


def _rule(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" class="{kind}"/>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'
