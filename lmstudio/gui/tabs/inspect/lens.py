"""The logit lens: what each layer would predict if it were the last."""

from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QScrollArea

from lmstudio.base.display import percent, visible
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.transformer_view import (
    TransformerView,
    cross_out,
    fill,
    outline,
    write,
)
from lmstudio.gui.tabs.inspect.view import Colouring, Subject
from lmstudio.gui.widgets.diagram import Diagram, Spot
from lmstudio.gui.widgets.layout import RIGHT, panel, quiet_text
from lmstudio.gui.widgets.pictures import Sheet
from lmstudio.inference.blocks import PAGE, Stretch, page_of


class LensView(TransformerView):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.diagram = Diagram(tr("Logit lens"))
        about = tr(
            "What each layer would predict if it were the last. A stronger colour is a surer "
            "guess, and green is the token that does come next."
        )
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(self.diagram)
        body = panel(scroller, quiet_text(about), gap=4, stretch=scroller)
        self.arrange(body, *self.diagram.controls)
        self.diagram.picked.connect(self.pick)

    def guessed(self, subject: Subject) -> range:
        spans = subject.inspection.spans
        short = sum(len(span.token) for span in spans) < 2 * len(spans)
        return page_of(subject.position, len(spans), PAGE if short else PAGE * 3 // 4)

    def colouring(self, subject: Subject) -> Colouring | None:
        return None

    def draw(self, subject: Subject, stretch: Stretch) -> None:
        shown, letter = self.guessed(subject), self.fontInfo().pixelSize()
        self.diagram.setMinimumHeight(int(letter * (0.82 * len(stretch.blocks) + 4.5)))
        self.diagram.show_picture(
            self.diagram.heading,
            partial(_paint, subject, stretch, shown),
            partial(_numbers, subject, stretch, shown),
        )


def _paint(
    subject: Subject, stretch: Stretch, shown: range, painter: QPainter, area: QRectF
) -> list[Spot]:
    """The text runs along the top, and goes down through the layers."""
    spans, ids = subject.inspection.spans, subject.inspection.ids
    tokens, line = subject.inspection.model.vocabulary.tokens, painter.fontMetrics().height()
    names = [tr("Embeddings"), *(tr("Layer {n}", n=n + 1) for n in range(len(stretch.blocks)))]
    left, edge = painter.fontMetrics().horizontalAdvance(tr("Comes next")) + line, 1.3 * line
    width = min((area.width() - left - 2) / len(shown), 8 * line)
    height = min((area.height() - 2 * edge - 2) / len(names), 7 * line)
    letters = all(len(spans[n].token) == 1 for n in shown)
    tall = height > 2.4 * line
    scale = (1.5 if tall else 1) if letters else min(width / line / 3.2, 1)
    gap, bottom, spots = min(height / 14, 3), edge + height * len(names), []
    write(painter, QRectF(0, 0, left - 8, edge), tr("Token"), "quiet", RIGHT)
    write(painter, QRectF(0, bottom, left - 8, edge), tr("Comes next"), "quiet", RIGHT)
    for layer, name in enumerate(names):
        write(
            painter, box := QRectF(0, edge + layer * height, left - 8, height), name, "quiet", RIGHT
        )
        if any(hold.part.layer == layer - 1 for hold in subject.holds):
            cross_out(painter, QRectF(2, box.center().y() - 4, 8, 8))
    for place, position in enumerate(shown):
        x, (guessed, chances, actual) = left + place * width, stretch.guesses[position]
        write(painter, QRectF(x, 0, width, edge), visible(spans[position].token), bold=True)
        if actual is not None:
            write(painter, QRectF(x, bottom, width, edge), visible(spans[position + 1].token))
        for layer, name in enumerate(names):
            box = QRectF(x, edge + layer * height, width, height).adjusted(1.5, gap, -1.5, -gap)
            best, chance = guessed[layer, 0], float(chances[layer, 0])
            right = actual is not None and best == ids[position + 1]
            fill(painter, box, 2 if right else 0, 0.07 + 0.1 * right + 0.5 * chance, round=3)
            if tall:
                write(painter, box.translated(0, line * 0.7), f"{chance:.0%}")
            place_of_name = box.adjusted(1, -gap, -1, gap).translated(0, -line / 2 * tall)
            write(
                painter,
                place_of_name,
                visible(tokens[best]),
                scale=scale,
            )
            likeliest = zip(guessed[layer, :5], chances[layer], strict=False)
            about = [name, *(f"{visible(tokens[n])}  {percent(p)}" for n, p in likeliest)]
            if actual is not None:
                following = f"{visible(spans[position + 1].token)}  {percent(actual[layer])}"
                about.append(f"{tr('Comes next')}: {following}")
            spots.append(Spot(box, position, "\n".join(about)))
        if position == subject.position:
            outline(painter, QRectF(x, 1, width, bottom + edge - 1), "text", 1.2)
    return spots


def _numbers(subject: Subject, stretch: Stretch, shown: range) -> Sheet:
    spans, tokens = subject.inspection.spans, subject.inspection.model.vocabulary.tokens
    return [tr("Token"), tr("Layer"), tr("Best guess"), tr("Probability")], [
        [spans[n].token, layer, tokens[ids[0]], float(chances[0])]
        for n in shown
        for layer, (ids, chances) in enumerate(zip(*stretch.guesses[n][:2], strict=True))
    ]
