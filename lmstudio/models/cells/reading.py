"""From a text to a `Cell`: what each name stands for, and whether the shapes fit.

`x` is the input. A name that is read before it is assigned is state, and `h` is the output. A
name that starts with W is a matrix with `hidden` columns, and one that starts with b a vector.
"""

import functools
import re

import numpy as np

from lmstudio.base.language import tr
from lmstudio.models.cells.evaluation import value_of
from lmstudio.models.cells.parsing import Parser, Token, tokens_of
from lmstudio.models.cells.tree import FUNCTIONS, Cell, Line, Mistake, Node, Shape, shape_text

LONGEST = 10_000  # characters
MOST_SIGNS = 300  # operators, opening brackets and equals signs, in all
_LARGEST = 1e30  # a number must stay well within float32


@functools.lru_cache(64)
def read_cell(text: str, inputs: int, hidden: int) -> Cell:
    """Raises the first `Mistake`, if there is one."""
    cell, mistakes = examine(text, inputs, hidden)
    if mistakes:
        raise mistakes[0]
    return cell


def examine(text: str, inputs: int, hidden: int) -> tuple[Cell, list[Mistake]]:
    """For an editor: the lines that are right, and the first mistake of each of the others."""
    rows = [tokens_of(row) for row in re.split(r"\r\n?|\n", text[:LONGEST])]
    reader = _Reader(inputs, hidden, {tokens[0].text for tokens in rows if tokens})
    lines, mistakes, signs = [], [], 0
    for row, tokens in enumerate(rows):
        signs += sum(token.kind == "sign" and token.text != ")" for token in tokens)
        if signs > MOST_SIGNS or (len(text) > LONGEST and row == len(rows) - 1):
            problem = tr(
                "A cell may have {characters:,} characters and {signs} signs at most.",
                characters=LONGEST,
                signs=MOST_SIGNS,
            )
            mistakes.append(Mistake(problem, tr("Shorten it."), 0, LONGEST, row))
            break
        try:
            lines += [reader.line(tokens, row)] if tokens else []
        except Mistake as mistake:
            mistakes.append(mistake.on(row))
    last = {line.name: line for line in lines}
    for name in [] if mistakes else reader.states:
        if name not in last:
            remedy = tr("Add a line like h = tanh(x @ W_xh + h @ W_hh + b_h).")
            row = lines[-1].row if lines else 0
            mistakes.append(Mistake(tr("No line assigns h, the output."), remedy, row=row))
        elif (node := last[name].expression).shape != (hidden,):
            problem = tr(
                "{name} is {shape}, but a state must be {wanted}.",
                name=name,
                shape=shape_text(node.shape),
                wanted=shape_text((hidden,)),
            )
            remedy = tr("A product with a matrix, such as x @ W, has that shape.")
            mistakes.append(Mistake(problem, remedy, node.start, node.stop, last[name].row))
    cell = Cell(text, tuple(lines), tuple(reader.states), reader.parameters, reader.shapes)
    return cell, mistakes


def _at(place: Node | Token, problem: str, remedy: str) -> Mistake:
    return Mistake(problem, remedy, place.start, place.stop)


class _Reader:
    def __init__(self, inputs: int, hidden: int, assigned: set[str]) -> None:
        self.hidden, self.assigned = hidden, assigned | {"h"}
        self.states = ["h"]
        self.parameters: dict[str, Shape] = {}
        self.shapes: dict[str, Shape] = {"x": (inputs,)}
        self.numbers: dict[str, float] = {}  # the names that hold just a number

    def line(self, tokens: list[Token], row: int) -> Line:
        parser = Parser(tokens)
        name = (target := parser.assigned()).text
        if name in ("x", "σ", *FUNCTIONS) or name[0] in "Wb":
            problem = tr("{name} cannot be assigned.", name=name)
            remedy = tr("Choose another name: x is the input, and W… and b… are learnt.")
            raise _at(target, problem, remedy)
        try:
            node = self._shaped(parser.expression())
        except Mistake:
            # Guesses, so that the other lines can be checked as they will be once it is right.
            unknown = self.assigned.difference(self.shapes, self.states)
            self.states += sorted(unknown.intersection(token.text for token in tokens[2:]))
            self.shapes[name] = (self.hidden,)
            raise
        self.shapes[name] = node.shape
        if not node.shape:
            self.numbers[name] = value_of(node, self.numbers)
        return Line(name, node, row)

    def _shaped(self, node: Node) -> Node:
        if node.kind == "value":
            return self._named(node)
        if node.kind == "@":
            return self._product(node)
        node = node._replace(operands=tuple(map(self._shaped, node.operands)))
        shapes = [operand.shape for operand in node.operands if operand.shape]
        if len(set(shapes)) > 1:
            problem = tr(
                "{left} and {right} do not fit, on the two sides of {sign}.",
                sign=node.kind,
                left=shape_text(shapes[0]),
                right=shape_text(shapes[1]),
            )
            remedy = tr("Multiply x by a matrix first, or make the embedding as wide as the state.")
            raise _at(node, problem, remedy)
        if node.kind == "norm" and not shapes:
            raise _at(node, tr("norm needs a vector."), tr("Take it out."))
        last = node.operands[-1] if node.operands else node
        if node.kind == "/" and not last.shape and not np.float32(value_of(last, self.numbers)):
            raise _at(node, tr("This divides by zero."), tr("Use another number."))
        if not shapes and not abs(value_of(node, self.numbers)) < _LARGEST:
            raise _at(node, tr("This number is too large."), tr("Use another number."))
        return node._replace(shape=shapes[0] if shapes else ())

    def _named(self, node: Node) -> Node:
        name, vector = node.name, (self.hidden,)
        if name in self.shapes:
            return node._replace(kind="input" if name == "x" else "value", shape=self.shapes[name])
        if name[0] == "W":
            problem = tr("{name} is a matrix, so it must come after an @.", name=name)
            raise _at(node, problem, tr("Write the vector first, as in h @ {name}.", name=name))
        if name[0] == "b":
            return node._replace(kind="bias", shape=self.parameters.setdefault(name, vector))
        if name in ("σ", *FUNCTIONS):
            problem = tr("{name} is a function.", name=name)
            raise _at(node, problem, tr("Put brackets after it, as in {name}(h).", name=name))
        if name not in self.assigned:
            problem = tr("No line assigns {name}.", name=name)
            remedy = tr("The input is x, a matrix starts with W, and a bias with b.")
            raise _at(node, problem, remedy)
        self.states += [name] * (name not in self.states)
        return node._replace(kind="state", shape=vector)

    def _product(self, node: Node) -> Node:
        left, matrix = self._shaped(node.operands[0]), node.operands[1]
        if not (left.shape and matrix.name.startswith("W")):
            right = (self.hidden,) * 2 if matrix.name[:1] == "W" else self._shaped(matrix).shape
            problem = tr(
                "@ takes a vector and a matrix, but here it has {left} and {right}.",
                left=shape_text(left.shape),
                right=shape_text(right),
            )
            remedy = tr("A matrix starts with W. To multiply unit by unit, write *.")
            raise _at(node, problem, remedy)
        shape = self.parameters.setdefault(matrix.name, (*left.shape, self.hidden))
        if shape[:1] != left.shape:
            problem = tr(
                "{name} is already {shape}, so it cannot multiply {left}.",
                name=matrix.name,
                shape=shape_text(shape),
                left=shape_text(left.shape),
            )
            raise _at(node, problem, tr("Give this matrix a name of its own."))
        matrix = matrix._replace(kind="matrix", shape=shape)
        return node._replace(operands=(left, matrix), shape=(self.hidden,))
