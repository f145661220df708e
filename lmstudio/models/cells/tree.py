"""A cell's equations as plain data, and the two ways in which they are written out again."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr

Shape = tuple[int, ...]  # () for a number, (width,) for a vector, (rows, columns) for a matrix

FUNCTIONS = ("sigmoid", "tanh", "relu", "exp", "norm")
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "@": 2, "negative": 3}


class Node(NamedTuple):
    """An expression. With operands, its `kind` is one of + - * / @, "negative" or a function.

    Otherwise it is a "number", the "input", a "state" as the last step left it, a "value" that a
    line above has assigned, a "matrix" or a "bias". A matrix only ever stands after an @.
    """

    kind: str
    name: str = ""  # of a leaf; for a number, its digits
    operands: tuple["Node", ...] = ()
    start: int = 0  # the columns of its line that it takes up, from 0
    stop: int = 0
    shape: Shape = ()

    def walk(self) -> Iterator["Node"]:
        """Itself and all its parts, each after its operands."""
        for operand in self.operands:
            yield from operand.walk()
        yield self


class Line(NamedTuple):
    name: str  # a later line may assign the same name again
    expression: Node
    row: int  # of the text, from 0


class Cell(NamedTuple):
    """Equations that were read for one width of input and one of state."""

    text: str
    lines: tuple[Line, ...]
    states: tuple[str, ...]  # what a step hands to the next; `h` is always the first
    parameters: dict[str, Shape]  # in the order of their first use
    shapes: dict[str, Shape]  # of `x` and of each assigned name, after the last line

    def nodes(self) -> Iterator[Node]:
        return (node for line in self.lines for node in line.expression.walk())

    @property
    def only_multiplies_x(self) -> bool:
        """Whether x is never used but before an @, so that a one-hot x need never be made."""
        products = sum(n.kind == "@" and n.operands[0].kind == "input" for n in self.nodes())
        return products == sum(node.kind == "input" for node in self.nodes())

    @property
    def output_needs_all(self) -> bool:
        """Whether x and every parameter go into h within one step."""
        needed = {"h"}
        for name, expression, _ in reversed(self.lines):
            if name in needed:
                used = {node.name for node in expression.walk() if node.kind != "state"}
                needed = needed - {name} | used
        return needed >= {"x", *self.parameters}

    @property
    def gates(self) -> tuple[str, ...]:
        """The names that hold a sigmoid's result."""
        last = {line.name: line.expression for line in self.lines}
        return tuple(name for name in self.units if last[name].kind == "sigmoid")

    @property
    def units(self) -> tuple[str, ...]:
        """The names that hold a value for each hidden unit, states first."""
        wide = [line.name for line in self.lines if self.shapes[line.name] == self.shapes["h"]]
        return tuple(dict.fromkeys([*self.states, *wide]))


class Mistake(StudioError):
    """What is wrong at some columns of a row, both from 0. `problem` says it without the place."""

    def __init__(self, problem: str, remedy: str, start: int = 0, stop: int = 0, row: int = 0):
        self.problem, self.row, self.start, self.stop = problem, row, start, stop
        cause = tr(
            "Line {line} of the cell, column {column}: {problem}",
            line=row + 1,
            column=start + 1,
            problem=problem,
        )
        super().__init__(cause, remedy)

    def on(self, row: int) -> "Mistake":
        return Mistake(self.problem, self.remedy, self.start, self.stop, row)


def shape_text(shape: Shape) -> str:
    """For one token, so that a vector is one row."""
    return " × ".join(f"{n:,}" for n in (1, 1, *shape)[-2:])


def spell(node: Node, leaf: Callable[[Node], str], signs: dict[str, str]) -> str:
    """With only the brackets that it needs. `signs` replace operators and functions."""
    if not node.operands:
        return leaf(node)
    binding, parts = _BINDING.get(node.kind, 0), []
    for place, operand in enumerate(node.operands):
        part = spell(operand, leaf, signs)
        loose = _BINDING.get(operand.kind, 9) < binding + place
        mixed = node.kind == "@" and operand.kind in "*/"  # (r * h) @ W is clearer with them
        parts.append(f"({part})" if loose or mixed else part)
    if node.kind in FUNCTIONS:
        return f"{signs.get(node.kind, node.kind)}({parts[0]})"
    if node.kind == "negative":
        return signs.get("-", "-").strip() + parts[0]
    return signs.get(node.kind, f" {node.kind} ").join(parts)


def as_in_a_book(line: Line) -> str:
    """Such as `r_t = σ(x_t W_xr + h_t−1 W_hr + b_r)`, where an underscore starts a subscript."""

    def leaf(node: Node) -> str:
        time = {"input": "t", "value": "t", "state": "t−1"}.get(node.kind)
        return f"{node.name}{',' if '_' in node.name else '_'}{time}" if time else node.name

    signs = {"sigmoid": "σ", "@": " ", "*": " ⊙ ", "-": " − "}
    return f"{leaf(Node('value', line.name))} = {spell(line.expression, leaf, signs)}"
