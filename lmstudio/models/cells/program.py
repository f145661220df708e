"""A cell's arithmetic, rearranged so that as little as possible has to wait for the last step.

It computes what `evaluate` does. What depends only on the weights is done once, and what depends
only on x for all steps at a time. The products that share a vector become one wide product.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

from lmstudio.models.cells.evaluation import Values, apply
from lmstudio.models.cells.tree import Cell, Node

ONCE, AHEAD, IN_TURN = range(3)  # the stages: when a term can be worked out
Functions = Mapping[str, Callable[..., Any]]


@dataclass(eq=False)
class Term:
    """As a `Node`, but shared by all that use it. An @ has a third operand, which it adds.

    A "join" sets its operands side by side. A "split" cuts one into `name` equal parts, and a
    "part" picks one. "zeros" is a vector, and "blank" has such a vector for each token.
    """

    kind: str
    operands: tuple["Term", ...]
    name: Any
    stage: int


Step = Callable[[Iterable[Any], Mapping[str, Any]], dict[Term, Any]]


class Program:
    """Works out the `wanted` names, the states among them, and gives each under its label."""

    def __init__(self, cell: Cell, wanted: Mapping[str, str]) -> None:
        self._known: dict[tuple[Any, ...], Term] = {}
        self._zeros = self._term("zeros")
        self._blank = self._term("blank", stage=AHEAD)
        self._x = self._term("input", stage=AHEAD)
        self._names = {n: self._term("state", name=n, stage=IN_TURN) for n in cell.states}
        self.states = {wanted[name]: term for name, term in self._names.items()}
        self._names["x"] = self._x
        for name, expression, _ in cell.lines:
            self._names[name] = self._read(expression)
        self.results = {wanted[n]: self._for_each_token(self._names[n]) for n in wanted}
        self._merge_products()
        terms = _in_order(self.results.values())
        self._once, self._ahead = ([t for t in terms if t.stage == n] for n in (ONCE, AHEAD))
        self.in_turn = [term for term in terms if term.stage == IN_TURN and term.operands]
        needed = [
            *(each for term in self.in_turn for each in term.operands),
            *self.results.values(),
        ]
        self._handed = [term for term in dict.fromkeys(needed) if term.stage == AHEAD]

    def once(self, weights: Values, zeros: Any, functions: Functions) -> dict[Term, Any]:
        """`functions` has one for each kind of term. "@" takes the matrix first, and "split" takes
        a count and gives a function."""
        values = {self._zeros: zeros}
        for term in self._once:
            if term.kind in ("matrix", "bias"):
                values[term] = weights[term.name]
            elif term.kind == "number":
                values[term] = term.name
            elif term.operands:
                values[term] = _compute(term, values, functions)
        return values

    def ahead(
        self, once: dict[Term, Any], x: Any, blank: Any, functions: Functions
    ) -> dict[Term, Any]:
        """What the steps need of x, each with a row for every token."""
        values = once | {self._x: x, self._blank: blank}
        for term in self._ahead:
            if term.operands:
                values[term] = _compute(term, values, functions)
        return {term: values[term] for term in self._handed}

    def stepper(self, once: dict[Term, Any], functions: Functions) -> Step:
        """From a token's row of all that `ahead` gave, and the state: every term's value."""
        plan: list[tuple[Any, ...]] = []
        for term in self.in_turn:
            a, *others = term.operands
            if term.kind == "@":
                plan.append((term, partial(functions["@"], once[others.pop(0)]), a, *others))
            elif term.kind in ("split", "part"):
                maker = functions["split"] if term.kind == "split" else itemgetter
                plan.append((term, maker(term.name), a, None))
            else:
                plan.append((term, functions[term.kind], a, next(iter(others), None)))

        def step(row: Iterable[Any], state: Mapping[str, Any]) -> dict[Term, Any]:
            values = once.copy()
            values.update(zip(self._handed, row, strict=True))
            for name, term in self.states.items():
                values[term] = state[name]
            for term, function, a, b in plan:
                values[term] = function(values[a], values[b]) if b else function(values[a])
            return values

        return step

    def _term(self, kind: str, *operands: Term, name: Any = None, stage: int = ONCE) -> Term:
        stage = max([stage, *(operand.stage for operand in operands)])
        return self._known.setdefault((kind, operands, name), Term(kind, operands, name, stage))

    def _read(self, node: Node) -> Term:
        if node.kind in ("input", "state", "value"):
            return self._names[node.name]
        if not node.operands:
            name = float(node.name) if node.kind == "number" else node.name
            return self._term(node.kind, name=name)
        if node.kind == "+":
            return self._sum(node)
        addend = [self._zeros] * (node.kind == "@")
        return self._term(node.kind, *map(self._read, node.operands), *addend)

    def _sum(self, node: Node) -> Term:
        """The earliest are added first, and a product adds what is ready before it."""
        parts = [node]
        while parts[0].kind == "+":
            parts[:1] = parts[0].operands
        read = zip(map(self._read, parts), parts, strict=True)
        (total, _), *rest = sorted(read, key=lambda each: (not each[1].shape, each[0].stage))
        for term, part in rest:
            if part.kind == "@" and total.stage < term.stage:
                total = self._term("@", *term.operands[:2], total)
            else:
                total = self._mix(total, term) or self._mix(term, total) or self._add(total, term)
        return total

    def _add(self, a: Term, b: Term) -> Term:
        return self._term("+", a, b)

    def _mix(self, first: Term, second: Term) -> Term | None:
        """z * a + (1 - z) * b is b + z * (a - b), with an operation less."""
        if first.kind == second.kind == "*":
            (z, a), (rest, b) = first.operands, second.operands
            if rest is self._term("-", self._term("number", name=1.0), z):
                return self._add(b, self._term("*", z, self._term("-", a, b)))
        return None

    def _for_each_token(self, term: Term) -> Term:
        return term if term.stage > ONCE else self._add(self._blank, term)

    def _join(self, terms: Sequence[Term]) -> Term:
        if len(terms) == 1:
            return terms[0]
        if all(term.kind == "@" and term.operands[0] is terms[0].operands[0] for term in terms):
            vectors, matrices, addends = zip(*(term.operands for term in terms), strict=True)
            return self._term("@", vectors[0], self._join(matrices), self._join(addends))
        return self._term("join", *terms)

    def _merge_products(self) -> None:
        sharing = defaultdict(list)
        for term in _in_order(self.results.values()):
            if term.kind == "@" and term.stage == IN_TURN:
                term.operands = (*term.operands[:2], self._for_each_token(term.operands[2]))
                sharing[term.operands[0]].append(term)
        for products in sharing.values():
            wide = self._join(products)
            split = self._term("split", wide, name=len(products))
            for n, term in enumerate(products if len(products) > 1 else ()):
                term.kind, term.operands, term.name = "part", (split,), n


def _compute(term: Term, values: dict[Term, Any], functions: Functions) -> Any:
    operands = [values[operand] for operand in term.operands]
    if term.kind == "@":
        return operands[0] @ operands[1] + operands[2]
    if len(operands) == 1:
        return apply(term.kind, operands[0])
    return functions[term.kind](*operands)


def _in_order(results: Iterable[Term]) -> list[Term]:
    """All that they need, each after its operands."""
    found: dict[Term, None] = {}
    waiting = list(results)
    while waiting:
        if missing := [operand for operand in waiting[-1].operands if operand not in found]:
            waiting.append(missing[0])
        else:
            found[waiting.pop()] = None
    return list(found)
