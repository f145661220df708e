"""The two pictures of names: who is named with whom, and who appears where."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterPathStroker, QPen

from lmstudio.base.arrays import Ints
from lmstudio.base.language import tr, tr_count
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.annotations import write
from lmstudio.gui.widgets.diagram import Spot
from lmstudio.gui.widgets.layout import elided
from lmstudio.stats.names import Link, Names

Chosen = tuple[int, ...]  # no name, one, or a pair


def times(name: str, count: int) -> str:
    return name + "\n" + tr_count("{count:,} time", "{count:,} times", count)


def pair_name(names: Names, pair: Chosen) -> str:
    return tr("{a} with {b}", a=names.names[pair[0]], b=names.names[pair[1]])


def draw_network(
    names: Names,
    ring: list[int],
    links: list[Link],
    chosen: Chosen,
    painter: QPainter,
    area: QRectF,
) -> list[Spot]:
    """The names stand on a ring, where no label can hide another."""
    metrics, centre = painter.fontMetrics(), area.center()
    texts = {n: elided(metrics, names.names[n], area.width() / 5) for n in ring}
    wide = area.width() / 2 - max(map(metrics.horizontalAdvance, texts.values())) - 22
    tall = area.height() / 2 - metrics.height() - 10
    # Down one side and up the other, at even heights, since a label is wider than it is tall.
    places, half = {}, (len(ring) + 1) // 2
    for place, n in enumerate(ring):
        side, count = (1, half) if place < half else (-1, len(ring) - half)
        height = 2 * ((place - half * (side < 0)) + 0.5) / count - 1
        across = min(wide, 1.7 * tall) * math.sqrt(1 - height**2)
        places[n] = centre + QPointF(across, 1.08 * tall * height) * side

    def is_lit(link: Link) -> bool:
        return bool(chosen) and set(chosen) <= {link.a, link.b}

    spots, stroker = [], QPainterPathStroker()
    stroker.setWidth(9)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for link in sorted(links, key=lambda link: (is_lit(link), link.together)):
        a, b, share = places[link.a], places[link.b], link.together / links[0].together
        path = QPainterPath(a)
        path.quadTo((a + b) * 0.28 + centre * 0.44, b)
        faint = (0.16 + 0.5 * share**0.5) * (0.55 if chosen else 1)
        colour = theme().colour(1, 0.9) if is_lit(link) else theme().colour(0, faint)
        painter.setPen(QPen(colour, 0.7 + 6 * share**0.7))
        painter.drawPath(path)
        about = times(pair_name(names, link[:2]), link.together)
        spots.append(Spot(stroker.createStroke(path), link[:2], about))
    for n, at in places.items():
        radius = 3 + 7 * math.sqrt(names.counts[n] / names.counts[ring].max())
        painter.setPen(QPen(theme().colour("surface"), 1.5))
        painter.setBrush(theme().colour(1 if n in chosen else 0))
        painter.drawEllipse(at, radius, radius)
        width = metrics.horizontalAdvance(texts[n])
        left = at.x() + radius + 4 if at.x() >= centre.x() else at.x() - radius - 4 - width
        write(painter, QPointF(left, at.y()), texts[n], "text")
        box = QRectF(left, at.y() - 9, width, 18) | QRectF(at.x() - 9, at.y() - 9, 18, 18)
        spots.append(Spot(box, (n,), times(names.names[n], int(names.counts[n]))))
    return spots


class Row(NamedTuple):
    name: str
    of: Chosen
    counts: Ints  # [parts]
    lit: bool = False


def draw_rows(
    rows: Sequence[Row],
    parts: Sequence[str],
    title: str,
    note: str,
    painter: QPainter,
    area: QRectF,
) -> list[Spot]:
    """A row of bars for each name, as many as fit. Each row has a scale of its own."""
    metrics, line = painter.fontMetrics(), painter.fontMetrics().height()
    room, wrap = area.adjusted(4, 0, -4, -area.height() * 0.6), Qt.TextFlag.TextWordWrap
    said = painter.boundingRect(room, wrap, note) & room if note else QRectF()
    painter.setPen(theme().colour("text"))
    painter.drawText(said.adjusted(0, 0, 2, 0), wrap, note)
    top, bottom = said.bottom() + 6, area.bottom() - 2 * line - 8
    rows = rows[: max(int((bottom - top) / (line + 3)), 3)]
    texts = [elided(metrics, row.name, area.width() / 4) for row in rows]
    left = area.left() + max(map(metrics.horizontalAdvance, texts)) + 14
    width, height = (area.right() - 8 - left) / len(parts), (bottom - top) / len(rows)
    spots = []
    for place, (row, text) in enumerate(zip(rows, texts, strict=True)):
        base = top + (place + 1) * height
        start = QPointF(
            left - 8 - metrics.horizontalAdvance(text), base - min(height, 2 * line) / 2
        )
        write(painter, start, text, "text")
        painter.setPen(QPen(theme().colour("edge"), 0.8))
        painter.drawLine(QLineF(left, base, area.right() - 8, base))
        spots.append(Spot(QRectF(0, base - height, left, height), (row.of, None), row.name))
        for part in np.flatnonzero(row.counts).tolist():
            cell = QRectF(left + part * width, base - height, width, height)
            tall = max(0.86 * height * row.counts[part] / row.counts.max(), 2)
            bar = cell.adjusted(width * 0.1, height - tall, -width * 0.1, 0)
            painter.fillRect(bar, theme().colour(int(row.lit)))
            about = times(f"{row.name}\n{parts[part]}", int(row.counts[part]))
            spots.append(Spot(cell, (row.of, part), about))
    labels = [elided(metrics, part, max(width - 8, 90)) for part in parts]
    needed = (max(map(metrics.horizontalAdvance, labels)) + 10) / width
    step = next((n for n in (1, 2, 5, 10, 20, 50) if n >= needed), math.ceil(needed))
    for part in range(step - 1, len(parts), step):
        own = metrics.horizontalAdvance(labels[part])
        start_x = min(left + (part + 0.5) * width - own / 2, area.right() - own)
        write(painter, QPointF(start_x, bottom + line / 2 + 3), labels[part], "quiet")
    middle = (left + area.right() - metrics.horizontalAdvance(title)) / 2
    write(painter, QPointF(middle, area.bottom() - line / 2), title, "quiet")
    return spots
