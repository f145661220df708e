"""Backpropagation through time for any cell, in the way of recurrent/fast/gru.py.

Most of a step works unit by unit. How such a stretch moves its result does not depend on the
gradient that comes in, so those slopes are found for all steps at once. The loop only multiplies
by them and goes back through the matrices, whose own gradients are one product at the end.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from lmstudio.models.cells.program import IN_TURN, ONCE, Program, Term

_MIXING = ("@", "split", "part", "norm")  # the kinds of term that do not work unit by unit
Move = tuple[Callable[..., Any], list[tuple[Tensor, ...]]]  # with each argument for every step


class Backward:
    def __init__(self, program: Program, tape: list[dict[Term, Any]]) -> None:
        """`tape` has every term's value at each step."""
        self._program, self._tape = program, tape
        self._values: dict[Term, Any] = {}
        self._d: dict[Term, Tensor] = {}  # the gradients where slopes end: [steps, batch, width]
        self._moves: list[Move] = []
        h = tape[0][program.results["h"]]
        self._ones = h.new_ones(()).expand(len(tape), *h.shape)

    def run(self, d_outputs: Tensor, d_last: Tensor) -> tuple[Tensor, dict[Term, Tensor]]:
        """The gradient of the first state, and of each term that the steps were given."""
        program, d, steps = self._program, self._d, len(self._tape)
        d_states = d_last.new_zeros(len(d_last), steps + 1, *d_last.shape[1:])
        d_states[:, -1] = d_last
        d_states[0, 1:] += d_outputs
        d |= dict(zip(program.states.values(), d_states[:, :-1], strict=True))
        mixing = [term for term in program.in_turn if term.kind in _MIXING]
        for term in mixing:
            if term.kind == "part":
                (split,) = term.operands
                d[term] = d[split.operands[0]].chunk(split.name, -1)[term.name]
            elif term.kind != "split":
                d[term] = d_last.new_zeros(steps, *self._tape[0][term].shape)

        for result, d_result in zip(program.results.values(), d_states[:, 1:], strict=True):
            self._spread(result, d_result)
        for term in reversed(mixing):
            if term.kind in ("@", "norm"):
                self._go_through(term)
        for t in reversed(range(steps)):
            for move, arguments in self._moves:
                move(*[each[t] for each in arguments])

        for term in mixing:
            if term.kind == "@":
                vector, matrix, addend = term.operands
                _add(d, matrix, self._value(vector).flatten(0, 1).T @ d[term].flatten(0, 1))
                _add(d, addend, d[term])
        return d_states[:, 0], d

    def _move(self, function: Callable[..., Any], *arguments: Tensor) -> None:
        self._moves.append((function, [each.unbind() for each in arguments]))

    def _go_through(self, term: Term) -> None:
        """From the gradient of a product or a norm to that of its vector, and on from there."""
        vector, d = term.operands[0], self._d
        d_vector = d[vector] if vector in d else torch.zeros_like(self._ones)
        if term.kind == "@":
            turned = self._tape[0][term.operands[1]].T.contiguous()
            self._move(partial(Tensor.addmm_, mat2=turned), d_vector, d[term])
        else:
            scale = (self._value(vector).var(-1, correction=0, keepdim=True) + 1e-5).rsqrt()
            self._move(_through_norm, d_vector, d[term], self._value(term), scale)
        if vector not in d:
            self._spread(vector, d_vector)

    def _spread(self, source: Term, d_source: Tensor) -> None:
        """The chain rule from `source` back, for as long as the terms work unit by unit."""
        slopes = {source: self._ones}
        for term in reversed(self._program.in_turn):
            if term in slopes and term.kind not in _MIXING:
                slope = slopes.pop(term)
                for n, operand in enumerate(term.operands):
                    if isinstance(self._tape[0][operand], Tensor):  # a number has no gradient
                        _add(slopes, operand, self._chain(slope, term, n))
        for term, slope in slopes.items():
            if term not in self._d:
                self._d[term] = torch.zeros_like(d_source)
            self._move(Tensor.addcmul_, self._d[term], d_source, slope)

    def _chain(self, slope: Tensor, term: Term, n: int) -> Any:
        """`slope` times how the term moves with its operand n."""
        value, other = self._value, term.operands[n - 1]
        match term.kind, n:
            case ("+", _) | ("-", 0):
                return slope
            case ("-", 1) | ("negative", _):
                return -slope
            case ("*", _) if slope is self._ones and other.stage == IN_TURN:
                return value(other)
            case ("*", _):
                return slope * value(other)
            case ("/", 0):
                return slope / value(other)
            case ("/", 1):
                return -slope * value(term) / value(term.operands[1])
            case ("sigmoid", _):
                return torch.ops.aten.sigmoid_backward(slope, value(term))
            case ("tanh", _):
                return torch.ops.aten.tanh_backward(slope, value(term))
            case ("relu", _):
                return slope * value(term).sign()
        return slope * value(term)  # of exp

    def _value(self, term: Term) -> Any:
        """At every step, or just once if it is the same at all."""
        if term not in self._values:
            steps = [values[term] for values in self._tape]
            self._values[term] = steps[0] if term.stage == ONCE else torch.stack(steps)
        return self._values[term]


def _through_norm(d_x: Tensor, d_y: Tensor, y: Tensor, scale: Tensor) -> None:
    centred = d_y - d_y.mean(-1, keepdim=True) - y * (d_y * y).mean(-1, keepdim=True)
    d_x.addcmul_(centred, scale)


def _add(totals: dict[Term, Tensor], term: Term, more: Tensor) -> None:
    totals[term] = totals[term] + more if term in totals else more
