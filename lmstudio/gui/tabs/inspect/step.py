"""One step of a cell: its diagram with live values, and its equations beside it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QMouseEvent

from lmstudio.base.display import visible
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.step_drawing import Reading, Scene, draw_step
from lmstudio.gui.tabs.inspect.unrolled import FittedText
from lmstudio.gui.tabs.inspect.view import InspectView, Subject
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Diagram
from lmstudio.gui.widgets.layout import beside, button, panel, row, subscripted
from lmstudio.inference.inspection import QUANTITIES, quantity_name
from lmstudio.inference.step.circuit import Element, short, value_in, values_at, working
from lmstudio.inference.step.layout import Layout, diagram_of
from lmstudio.models.cells.evaluation import Values
from lmstudio.models.cells.tree import Cell, Line, as_in_a_book, shape_text
from lmstudio.models.protocol import CellLayer, Part, Unrolls


class StepView(InspectView):
    needs = Unrolls

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.line = 0
        self._plan: tuple[str, list[Element], Layout] | None = None  # for a cell's text
        self._layer: CellLayer | None = None
        self._values: list[Values] = []
        self._quantity = ""
        self.diagram, self.equations = _Pointable(tr("One step of the cell")), _Lines()
        self.back = button(tr("Previous line"), partial(self.step, -1), tr("One equation back."))
        self.forward = button(
            tr("Next line"),
            partial(self.step, 1),
            tr("One equation on. After the last comes the next token."),
        )
        words = panel(self.equations, row(self.back, self.forward))
        self.arrange(beside((self.diagram, 9), (words, 4)), *self.diagram.controls)
        self.diagram.picked.connect(self._pick_element)
        self.diagram.pointed.connect(self._point_at)
        self.equations.pointed.connect(self.mark)
        self.equations.anchorClicked.connect(lambda url: self._pick_line(int(url.path())))
        theme().changed.connect(self.redraw)

    def read(self, subject: Subject) -> None:
        core = subject.inspection.model.core
        assert isinstance(core, Unrolls)
        cell = core.cell_layer(0).cell
        if not self._plan or self._plan[0] != cell.text:
            self._plan, self._quantity = None, ""
            self.work(diagram_of(cell), partial(self._adopt, cell))

    def _adopt(self, cell: Cell, found: tuple[list[Element], Layout]) -> None:
        self._plan = (cell.text, *found)
        self.redraw()

    def follow(self, subject: Subject) -> None:
        if not (self._plan and (part := subject.part)):
            return
        core = subject.inspection.model.core
        assert isinstance(core, Unrolls)
        layer = self._layer = core.cell_layer(part.layer)
        self._values = values_at(subject.inspection, part.layer, subject.position)
        if part.quantity != self._quantity:
            self._quantity = part.quantity
            lines = {layer.quantities.get(line.name): n for n, line in enumerate(layer.cell.lines)}
            self.line = lines.get(part.quantity, 0)
        self._show()

    def mark(self, line: int) -> None:
        if line not in (self.line, -1):
            self.line = line
            self._show()

    def step(self, by: int) -> None:
        if self._plan and self._layer and (subject := self.subject):
            tokens, line = divmod(self.line + by, len(self._layer.cell.lines))
            if 0 <= subject.position + tokens < len(subject.inspection.ids):
                self.mark(line)
                if tokens:
                    self.token_picked.emit(subject.position + tokens)

    def _point_at(self, element: int) -> None:
        if self._plan:
            self.mark(self._plan[1][element].line)

    def _pick_element(self, element: int) -> None:
        if self._plan:
            self._pick(self._plan[1][element].name)
            self._point_at(element)

    def _pick_line(self, line: int) -> None:
        if self._layer:
            self._pick(self._layer.cell.lines[line].name)
            self.mark(line)

    def _pick(self, name: str) -> None:
        part = self.subject and self.subject.part
        if part and self._layer and (quantity := self._layer.quantities.get(name)):
            self.part_picked.emit(part._replace(quantity=quantity))

    def _show(self) -> None:
        if not (self._plan and self._layer and (subject := self.subject) and subject.part):
            return
        _, elements, layout = self._plan
        readings = [_reading(subject, self._layer, each, self._values) for each in elements]
        names = [each.name or each.symbol for each in elements]
        rows = [(name, *own.values.tolist()) for name, own in zip(names, readings, strict=True)]
        header = ["", *map(str, range(max(map(len, rows)) - 1))]
        self.diagram.show_picture(
            self.diagram.accessibleName(),
            partial(draw_step, Scene(elements, layout, readings, self.line)),
            lambda: (header, rows),
        )
        self.equations.show_line(self._layer.cell, self.line, self._values, subject.part.unit)


def _reading(subject: Subject, layer: CellLayer, element: Element, values: list[Values]) -> Reading:
    assert subject.part
    (depth, chosen, unit), own = subject.part, value_in(element, values)
    quantity = layer.quantities.get(element.name, "")
    number = float(own[unit] if unit is not None and unit < len(own) else own.mean())
    which = tr("the mean") if unit is None else tr("unit {unit}", unit=unit)
    source = layer.cell.text.splitlines()[layer.cell.lines[element.line].row]
    node = element.expression
    typed = source[node.start : node.stop] if node else element.name
    what = quantity_name(quantity) if quantity in QUANTITIES else typed
    caption = what if quantity in QUANTITIES or not element.name else ""
    about = tr("{what}: {which} is {value}", what=what, which=which, value=short(number))
    if element.kind == "input":
        caption = f"“{visible(subject.inspection.spans[subject.position].token)}”" * (not depth)
        about = tr("The output of the layer below") if depth else tr("The token, as numbers")
    is_gate = element.symbol.startswith("σ")
    is_held = subject.is_held(Part(depth, quantity, unit))
    is_chosen = quantity == chosen and element.kind in ("box", "new")
    return Reading(own, number, caption, about, is_gate and 0 <= number <= 1, is_held, is_chosen)


class _Pointable(Diagram):
    pointed = Signal(int)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if spot := self._at(event.position()):
            self.pointed.emit(spot.key)


class _Lines(FittedText):
    pointed = Signal(int)

    def __init__(self) -> None:
        super().__init__(tr("The cell's equations"), letters=19)
        self.highlighted.connect(lambda url: self.pointed.emit(int(url.path() or -1)))

    def show_line(self, cell: Cell, current: int, values: list[Values], unit: int | None) -> None:
        colours, line = theme().colours, cell.lines[current]
        marked = f"bgcolor={colours.selection}"
        style = f"color:{colours.text}; text-decoration:none"
        lines = "".join(
            f"<tr><td {marked * (n == current)}>"
            f"<a href='{n}' style='{style}'>{subscripted(as_in_a_book(each))}</a></td></tr>"
            for n, each in enumerate(cell.lines)
        )
        worked = f"<p>{tr('Each number is the mean of all the units.')}</p>" * (unit is None)
        if unit is not None and line.expression.shape == cell.shapes["h"]:
            result = short(values[current + 1][line.name][unit])
            sums = f"{working(line, values[current], unit)} = <b>{result}</b>"
            worked = f"<p><b>{tr('Unit {unit}', unit=unit)}</b><br>{sums}</p>"
        scrolled = self.verticalScrollBar().value()
        self.setHtml(
            f"<table width='100%' cellspacing='0' cellpadding='2'>{lines}</table>{worked}"
            f"<p style='margin-bottom:0'><b>{tr('Shapes')}</b></p>{_shapes(line)}"
        )
        self.verticalScrollBar().setValue(scrolled)


def _shapes(line: Line) -> str:
    """Names that have one shape share a row."""
    names: dict[tuple[int, ...], dict[str, None]] = {}
    leaves = [(node.name, node.shape) for node in line.expression.walk() if node.name]
    for name, shape in [*leaves, (line.name, line.expression.shape)]:
        if shape:
            names.setdefault(shape, {})[name] = None
    rows = (
        f"<tr><td>{subscripted(', '.join(own))}</td><td align='right'>{shape_text(shape)}</td></tr>"
        for shape, own in names.items()
    )
    return f"<table width='100%'>{''.join(rows)}</table>"
