"""Every head of a transformer as a small picture, with the names of those that have a role."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from lmstudio.base.display import percent
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.transformer_view import (
    TransformerView,
    cross_out,
    fill,
    is_held,
    outline,
    selected,
    write,
)
from lmstudio.gui.tabs.inspect.view import Subject
from lmstudio.gui.widgets.diagram import Diagram, Spot
from lmstudio.gui.widgets.heat_map import heat_image
from lmstudio.gui.widgets.layout import LEFT, RIGHT, panel, quiet_text
from lmstudio.inference.blocks import Stretch, page_of
from lmstudio.inference.heads import ROLES, Head, measure_heads
from lmstudio.inference.inspection import part_name
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import HEAD, Part

_COLOURS = {"previous": 0, "repeat": 2}


class HeadsView(TransformerView):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._measured: TextModel | None = None
        self.heads: list[Head] = []
        self.diagram = Diagram(tr("All heads"))
        about = tr(
            "In each picture a row is a token, and the colour shows which tokens it attends to. "
            "Click a head to select it, and again to open it."
        )
        body = panel(self.diagram, quiet_text(about), gap=4, stretch=self.diagram)
        self.arrange(body, *self.diagram.controls)
        self.diagram.picked.connect(self._pick)

    def read(self, subject: Subject) -> None:
        if (model := subject.inspection.model) is not self._measured:
            measure, adopt = partial(measure_heads, model), partial(self._name, model)
            self._jobs.call((self, "roles"), measure, adopt, self.show_message)

    def draw(self, subject: Subject, stretch: Stretch) -> None:
        heads = self.heads if self._measured is subject.inspection.model else []
        header = [tr("Layer"), tr("Head"), *map(tr, ROLES.values())]
        rows = [[layer + 1, head + 1, *scores] for layer, head, *scores in heads]
        if all(block.attention is None for block in stretch.blocks):
            self.show_message(tr("This model has no attention."))
        else:
            paint = partial(_paint, subject, stretch, heads)
            self.diagram.show_picture(self.diagram.heading, paint, lambda: (header, rows))

    def _name(self, model: TextModel, heads: list[Head]) -> None:
        self._measured, self.heads = model, heads
        self.redraw()

    def _pick(self, part: Part) -> None:
        if self.subject and self.subject.part == part:
            self.view_wanted.emit("attention")
        else:
            self.pick(part)


def _paint(
    subject: Subject, stretch: Stretch, heads: list[Head], painter: QPainter, area: QRectF
) -> list[Spot]:
    line, page = painter.fontMetrics().height(), page_of(subject.position, stretch.positions.stop)
    found = ((n, stretch.attention(n, page)) for n in range(len(stretch.blocks)))
    layers = {n: shares[..., page.start : page.stop] for n, shares in found if shares is not None}
    count, measured = max(map(len, layers.values())), {head[:2]: head for head in heads}
    room = np.array([area.width() - 3.8 * line, area.height() - 4.2 * line])
    # The layers run across the page if the pictures are then larger.
    across = bool(min(room / (len(layers), count)) > min(room / (count, len(layers))))
    shape = np.array((len(layers), count) if across else (count, len(layers)))
    size = float(min(room / shape))
    left, top = (3.8 * line + (room[0] - size * shape[0]) / 2, 1.3 * line)
    numbers = [n + 1 for n in layers], range(1, count + 1)
    names = partial(tr, "Layer {n}"), partial(tr, "Head {n}")
    for place, n in enumerate(numbers[not across]):
        words = names[not across](n=n) if size > 3.8 * line else str(n)
        if size > line or n % 5 == 0:
            write(painter, QRectF(left + place * size, 0, size, top), words, "quiet")
    if size <= 3.8 * line:
        title = tr("Layer") if across else tr("Head")
        write(painter, QRectF(0, 0, left - 6, top), title, "quiet", RIGHT)
    for place, n in enumerate(numbers[across]):
        box = QRectF(0, top + place * size, left - 6, size)
        write(painter, box, names[across](n=n), "quiet", RIGHT)
    spots, gap = [], min(max(size * 0.05, 1.5), 6)
    for place, (layer, shares) in enumerate(layers.items()):
        # The root lets a weak pattern show beside a strong one.
        pictures = heat_image(np.sqrt(shares).reshape(-1, len(page)))
        for n in range(len(shares)):
            x, y = (place, n) if across else (n, place)
            box = QRectF(left + x * size, top + y * size, size, size).adjusted(gap, gap, -gap, -gap)
            part, head = Part(layer, HEAD, n), measured.get((layer, n))
            painter.drawImage(box, pictures, QRectF(0, n * len(page), len(page), len(page)))
            if head and head.role:
                fill(painter, box, _COLOURS[head.role], 0.12)
                outline(painter, box, _COLOURS[head.role], 2.4)
            else:
                outline(painter, box, "border")
            if part == selected(subject):
                outline(painter, box.adjusted(-gap, -gap, gap, gap), "text", 1.8)
            if is_held(subject, layer, n):
                cross_out(painter, box)
            scores = [f"{tr(ROLES[r])}: {percent(getattr(head, r))}" for r in ROLES if head]
            spots.append(Spot(box, part, "\n".join([part_name(part), *scores])))
    start = min(left, area.width() / 4)
    key = QRectF(start, top + size * shape[1] + 0.4 * line, area.width() - start, 1.2 * line)
    for n, role in enumerate(ROLES if heads else ()):
        _paint_role(painter, key.translated(0, n * key.height()), role, heads)
    return spots


def _paint_role(painter: QPainter, box: QRectF, role: str, heads: list[Head]) -> None:
    """Its heads as layer.head, the clearest first."""
    own = sorted((head for head in heads if head.role == role), key=lambda h: -getattr(h, role))
    listed = "   ".join(f"{head.layer + 1}.{head.head + 1}" for head in own) or tr("no head")
    outline(painter, QRectF(box.left() + 2, box.center().y() - 5, 10, 10), _COLOURS[role], 2.4)
    write(painter, box.adjusted(20, 0, 0, 0), f"{tr(ROLES[role])}:  {listed}", align=LEFT)
