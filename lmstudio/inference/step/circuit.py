"""A cell's equations as the elements of a diagram, and the values that pass through them."""

import re
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.inference.inspection import Inspection
from lmstudio.models.cells.evaluation import Values, value_of
from lmstudio.models.cells.tree import FUNCTIONS, Cell, Line, Node, spell
from lmstudio.models.protocol import Unrolls

SIGNS = {"sigmoid": "σ", "*": "×", "/": "÷", "-": "−", "negative": "−"}
_MOST_BOXES, _MOST_ELEMENTS = 7, 26  # past either, a whole line becomes one box


class Element(NamedTuple):
    """The "input", an "old" or a "new" state, a "box" with weights, or a "round" operation."""

    kind: str
    symbol: str = ""
    inputs: tuple[int, ...] = ()  # earlier elements
    name: str = ""  # if the equations have one for its value
    line: int = -1
    expression: Node | None = None


def circuit(cell: Cell) -> list[Element]:
    elements = _Builder(cell, whole_lines=False).elements
    boxes = sum(element.kind == "box" for element in elements)
    if boxes > _MOST_BOXES or len(elements) > _MOST_ELEMENTS:
        return _Builder(cell, whole_lines=True).elements
    return elements


class _Builder:
    def __init__(self, cell: Cell, whole_lines: bool) -> None:
        self.elements, self.named = [Element("input", name="x")], {"x": 0}
        read = {node.name for node in cell.nodes() if node.kind == "state"}
        for name in (name for name in cell.states if name in read):
            self.named[name] = self._add(Element("old", name=name))
        for self.line, (name, node, _) in enumerate(cell.lines):
            if not node.shape:  # a mere number is written into the symbols that use it
                self.named.pop(name, None)
                continue
            sources, before = self._sources(node), len(self.elements)
            weighs = any(part.kind == "@" for part in node.walk())
            if not sources or (whole_lines and (weighs or len(sources) > 2)):
                symbol = SIGNS.get(node.kind, node.kind) * (node.kind in FUNCTIONS)
                self._add(Element("box", symbol, sources, "", self.line, node))
            elif node.operands:
                self._convert(node)
            if len(self.elements) > before:
                self.elements[-1] = self.elements[-1]._replace(name=name)
            self.named[name] = len(self.elements) - 1 if len(self.elements) > before else sources[0]
        last = {line.name: n for n, line in enumerate(cell.lines)}
        for name in cell.states:
            self._add(Element("new", "", (self.named[name],), name, last[name]))

    def _add(self, element: Element) -> int:
        self.elements.append(element)
        return len(self.elements) - 1

    def _sources(self, node: Node) -> tuple[int, ...]:
        found = (self.named[part.name] for part in node.walk() if part.name in self.named)
        return tuple(dict.fromkeys(found))

    def _convert(self, node: Node) -> int:
        if not node.operands:
            return self.named[node.name]
        inner, functions = node, list[str]()
        while inner.kind in FUNCTIONS:
            functions, inner = [*functions, SIGNS.get(inner.kind, inner.kind)], inner.operands[0]
        terms = [term for term in _terms(inner) if self._sources(term)]
        if (any if functions else all)(term.kind == "@" for term in terms):
            kind, symbol = "box", " ".join(functions)
            parts = [term.operands[0] if term.kind == "@" else term for term in terms]
        else:
            kind, parts = "round", [part for part in node.operands if self._sources(part)]
            sides = ["" if part in parts else part.name or "…" for part in node.operands]
            sign = SIGNS.get(node.kind, node.kind)
            symbol = sign.join(sides) if sides[1:] else sign
        inputs = tuple(dict.fromkeys(map(self._convert, parts)))
        return self._add(Element(kind, symbol, inputs, "", self.line, node))


def _terms(node: Node) -> list[Node]:
    if node.kind in ("+", "-"):
        return [term for operand in node.operands for term in _terms(operand)]
    return [node]


@np.errstate(all="ignore")
def values_at(inspection: Inspection, depth: int, position: int) -> list[Values]:
    """As a layer reads one token, the value of every name before each line and after the last."""
    model, trace = inspection.model, inspection.trace
    assert isinstance(model.core, Unrolls)
    layer, token = model.core.cell_layer(depth), int(inspection.ids[position])
    old = inspection.state_before(position)[depth]
    x = trace[depth - 1]["hidden"][position] if depth else model.core.input_of(token)
    given = {name: old[layer.quantities[name]] for name in layer.cell.states}
    values = [layer.weights | given | {"x": x.astype(np.float32)}]
    for name, expression, _ in layer.cell.lines:
        value = value_of(expression, values[-1])
        values.append(values[-1] | {name: layer.hook(name, value) if layer.hook else value})
    return values


def value_in(element: Element, values: list[Values]) -> Floats:
    if element.expression and not element.name:
        with np.errstate(all="ignore"):
            return np.asarray(value_of(element.expression, values[element.line]))
    return np.asarray(values[element.line + 1][element.name])


def working(line: Line, values: Values, unit: int) -> str:
    """A line with one unit's numbers in it. A product with a matrix is one number here."""

    def filled(node: Node) -> Node:
        if node.kind == "number":
            return node
        if node.operands and node.kind not in ("@", "norm"):
            return node._replace(operands=tuple(map(filled, node.operands)))
        with np.errstate(all="ignore"):
            number = float(np.take(value_of(node, values), unit, mode="wrap"))
        return Node("number", f"({short(number)})" if round(number, 2) < 0 else short(number))

    signs = {"sigmoid": "σ", "*": " × ", "/": " ÷ ", "-": " − "}
    worked = spell(filled(line.expression), lambda leaf: leaf.name, signs)
    return re.sub(r"\(\((−[^()]*)\)", r"(\1", worked)  # a minus needs no bracket after another


def short(number: float) -> str:
    return f"{round(number, 2) + 0.0:{'.2f' if abs(number) < 100 else '.3g'}}".replace("-", "−")
