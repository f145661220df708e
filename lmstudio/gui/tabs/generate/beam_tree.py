"""A beam search as a tree: a column for each step, and a box for each path's last token."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPainterPath, QPen

from lmstudio.base.display import figure, percent, visible
from lmstudio.base.language import tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.annotations import write
from lmstudio.gui.widgets.diagram import Spot
from lmstudio.gui.widgets.layout import CENTRE
from lmstudio.inference.beam import Branch, Level
from lmstudio.text.tokenizers.pretrained import is_fragment

Tokens = tuple[str, ...]
_MOST_ROWS = 8
_OPENING, _GAP = 2.6, 0.45  # the least widths of the first box and between boxes, in box heights
_GREEDY = 1  # its colour


def chance_of(branch: Branch) -> str:
    share = math.exp(branch.log_prob)
    return percent(share) if share >= 1e-4 else f"{share:.1e}"


def columns_of(levels: Sequence[Level], rows: int) -> list[list[Branch]]:
    """The paths to draw at each step, in an order in which no two lines cross. Where they are
    too many for the `rows`, the greedy path and the parents of what is drawn come first."""
    columns: list[list[Branch]] = []
    parents: set[Tokens] = set()
    for depth, level in reversed(list(enumerate(levels, 1))):
        tried = (*level.kept, *level.pruned, level.greedy)
        own = {each.tokens: each for each in tried if len(each.tokens) == depth}
        wanted = parents | {level.greedy.tokens}
        drawn = sorted(own.values(), key=lambda each: each.tokens not in wanted)[:rows]
        columns.insert(0, drawn)
        parents = {each.tokens[:-1] for each in drawn}
    places: dict[Tokens, int] = {(): 0}
    for drawn in columns:
        drawn.sort(key=lambda each: (places[each.tokens[:-1]], -each.log_prob))
        places |= {each.tokens: row for row, each in enumerate(drawn)}
    return columns


class BeamTree:
    """The search up to its last level. If not all steps fit, the latest are drawn."""

    def __init__(self, prefix: str, levels: Sequence[Level]) -> None:
        self._prefix, self._last = prefix, levels[-1]
        self._columns = [[Branch((), "", 0.0)], *columns_of(levels, _MOST_ROWS)]
        self._branches = {each.tokens: each for column in self._columns for each in column}
        self._kept = {(), *(each.tokens for level in levels for each in level.kept)}

    def __call__(self, painter: QPainter, area: QRectF) -> list[Spot]:
        self._plain = painter.font()
        area = area.adjusted(3, self._paint_key(painter, area), -3, -3)
        pitch = area.height() / max(*map(len, self._columns), 4)
        metrics = QFontMetrics(self._font(50, True))
        widest = max(metrics.horizontalAdvance(self._name(each)) for each in self._branches if each)
        shape = min(max(widest / 100 + 0.3, 1.35), 3.5)  # a box's width over its height
        for_all = area.width() / (_OPENING + (len(self._columns) - 1) * (shape + _GAP))
        height = min(0.8 * pitch, max(for_all, 2.6 * painter.fontMetrics().height()))
        self._large, self._small = self._font(0.5 * height, True), self._font(0.28 * height)
        width, fitting = (
            shape * height,
            int((area.width() / height - _OPENING) / (shape + _GAP) + 0.01),
        )
        first, *columns = self._columns[-max(fitting, 1) - 1 :]
        parents = {each.tokens[:-1] for each in columns[0]}
        first = [each for each in first if each.tokens in parents]
        opening = (
            min(max(area.width() / height - len(columns) * (shape + 0.8), _OPENING), 5) * height
        )
        stride = min((area.width() - opening) / len(columns), width + 2 * height)
        boxes: dict[Tokens, QRectF] = {}
        for number, column in enumerate([first, *columns]):
            right, own = area.left() + opening + number * stride, width if number else opening
            for row, each in enumerate(column):
                middle = area.center().y() + (row - (len(column) - 1) / 2) * pitch
                boxes[each.tokens] = QRectF(right - own, middle - height / 2, own, height)
        for tokens in sorted(boxes, key=self._is_alive):  # the living lie on top
            if tokens and tokens[:-1] in boxes:
                self._paint_line(painter, tokens, boxes[tokens[:-1]], boxes[tokens])
        for tokens, box in boxes.items():
            self._paint_box(painter, tokens, box, len(tokens) == len(first[0].tokens))
        painter.setFont(self._plain)
        return [Spot(box, tokens, self._about(tokens)) for tokens, box in boxes.items()]

    def _font(self, pixels: float, bold: bool = False) -> QFont:
        font = QFont(self._plain)
        font.setPixelSize(max(round(pixels), 6))
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        return font

    def _name(self, tokens: Tokens) -> str:
        if not is_fragment(tokens[-1]):
            return visible(tokens[-1])
        before = self._branches[tokens[:-1]].text
        return visible(self._branches[tokens].text[len(before) :]) + "◐"

    def _is_alive(self, tokens: Tokens) -> bool:
        return any(_leads_to(tokens, each) for each in self._last.kept)

    def _kind(self, tokens: Tokens) -> str:
        if _leads_to(tokens, self._last.kept[0]):
            return "best"
        return "kept" if self._is_alive(tokens) else "lost" if tokens in self._kept else "pruned"

    def _paint_line(self, painter: QPainter, tokens: Tokens, start: QRectF, end: QRectF) -> None:
        a, b = QPointF(start.right(), start.center().y()), QPointF(end.left(), end.center().y())
        line, bend = QPainterPath(a), QPointF((b.x() - a.x()) / 2, 0)
        line.cubicTo(a + bend, b - bend, b)
        unit, kind = end.height() / 26, self._kind(tokens)
        if _leads_to(tokens, self._last.greedy):
            painter.strokePath(
                line, QPen(theme().colour(_GREEDY), 4.5 * unit, c=Qt.PenCapStyle.FlatCap)
            )
        painter.strokePath(line, _pen(kind, unit * (2 if kind == "best" else 1)))

    def _paint_box(self, painter: QPainter, tokens: Tokens, box: QRectF, opens: bool) -> None:
        kind, branch = self._kind(tokens), self._branches[tokens]
        _paint_frame(painter, box, kind, bool(tokens) and _leads_to(tokens, self._last.greedy))
        ink = theme().colour("text" if kind == "kept" else "quiet")
        painter.setPen(Qt.GlobalColor.white if kind == "best" else ink)
        painter.setFont(self._font(0.38 * box.height(), True) if opens else self._large)
        name = (self._prefix + branch.text).replace("\n", "↵") if opens else self._name(tokens)
        side = Qt.TextElideMode.ElideLeft if opens else Qt.TextElideMode.ElideRight
        name = painter.fontMetrics().elidedText(name, side, int(box.width() - 0.2 * box.height()))
        lower = 0.32 * box.height() * bool(tokens)
        painter.drawText(box.adjusted(0, 0, 0, -lower), CENTRE | Qt.TextFlag.TextDontClip, name)
        if tokens:
            painter.setFont(self._small)
            painter.drawText(box.adjusted(0, 1.8 * lower, 0, 0), CENTRE, chance_of(branch))

    def _paint_key(self, painter: QPainter, area: QRectF) -> float:
        """Gives its height."""
        names = {"best": tr("Best so far"), "kept": tr("In the beam"), "lost": tr("Died out")}
        names |= {"pruned": tr("Pruned"), "greedy": tr("Greedy path")}
        line, left = painter.fontMetrics().height(), area.left() + 4
        for kind, name in names.items():
            box = QRectF(left, area.top() + 0.2 * line, 1.3 * line, 0.8 * line)
            _paint_frame(painter, box, kind, kind == "greedy")
            write(painter, QPointF(box.right() + 0.4 * line, box.center().y()), name, "text")
            left = box.right() + painter.fontMetrics().horizontalAdvance(name) + 1.4 * line
        return 1.5 * line

    def _about(self, tokens: Tokens) -> str:
        branch = self._branches[tokens]
        text = visible(self._prefix[-20:] + branch.text)
        if not tokens:
            return text
        before = self._branches[tokens[:-1]].log_prob
        logs = (before, branch.log_prob - before, branch.log_prob)
        return "{}\n{} × {} = {}".format(text, *(figure(math.exp(each)) for each in logs))


def _leads_to(tokens: Tokens, branch: Branch) -> bool:
    return branch.tokens[: len(tokens)] == tokens


def _pen(kind: str, width: float) -> QPen:
    colour = theme().colour("accent" if kind in ("best", "kept") else "disabled")
    style = Qt.PenStyle.DashLine if kind == "pruned" else Qt.PenStyle.SolidLine
    return QPen(colour, width * (1 if kind in ("best", "kept") else 0.6), style)


def _paint_frame(painter: QPainter, box: QRectF, kind: str, greedy: bool) -> None:
    unit, fills = max(box.height() / 26, 1.4), {"best": "accent", "kept": "wash", "lost": "window"}
    painter.setPen(QPen(theme().colour(_GREEDY), 1.8 * unit) if greedy else _pen(kind, unit))
    painter.setBrush(theme().colour(fills.get(kind, "surface")))
    painter.drawRoundedRect(box, box.height() / 6, box.height() / 6)
