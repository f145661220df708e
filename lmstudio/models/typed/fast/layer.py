"""A layer of any cell in torch, by the `Program` of its equations."""

from operator import methodcaller
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from lmstudio.models.cells.evaluation import OPERATORS, OneHot, Values
from lmstudio.models.cells.program import Functions, Program
from lmstudio.models.neural.fast.softmax import working_dtype
from lmstudio.models.typed.fast.backward import Backward

_FUNCTIONS: Functions = {
    **OPERATORS,
    **{name: getattr(torch, name) for name in ("sigmoid", "tanh", "relu", "exp")},
    "@": lambda matrix, vector, addend: torch.addmm(addend, vector, matrix),
    "norm": lambda x: F.layer_norm(x, x.shape[-1:]),
    "join": lambda *parts: torch.cat(parts, dim=-1),
    "split": lambda count: methodcaller("chunk", count, -1),
}


def run_layer(
    program: Program, weights: Values, x: Tensor | OneHot, rows: Tensor | None, state: Tensor
) -> tuple[Tensor, Tensor]:
    """Each step's h, and the last state. The input is x [steps, batch, width], or `x[rows]`."""
    dtype = working_dtype(state)
    with torch.autocast(state.device.type, enabled=False):
        zeros = state.new_zeros(state.shape[-1], dtype=dtype)
        once = program.once({name: w.to(dtype) for name, w in weights.items()}, zeros, _FUNCTIONS)
        x, tokens = (x, x.ids.shape) if isinstance(x, OneHot) else (x.to(dtype), x.shape[:-1])
        ahead = program.ahead(once, x, zeros.expand(*tokens, -1), _FUNCTIONS)
        if rows is not None:
            ahead, tokens = {t: F.embedding(rows, each) for t, each in ahead.items()}, rows.shape
        tensors = {term: each for term, each in once.items() if isinstance(each, Tensor)} | ahead
        given = program, once, ahead, [*tensors], tokens[0], torch.is_grad_enabled()
        outputs, state = _Steps.apply(given, state.to(dtype), *tensors.values())  # type: ignore[no-untyped-call]
    return outputs, state


class _Steps(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, given: Any, start: Tensor, *_: Tensor) -> tuple[Tensor, Tensor]:
        ctx.program, once, ahead, ctx.terms, steps, with_grad = given
        step, results = ctx.program.stepper(once, _FUNCTIONS), ctx.program.results
        state, outputs, ctx.tape = dict(zip(results, start, strict=True)), [], []
        for _, *row in zip(range(steps), *ahead.values(), strict=True):
            values = step(row, state)
            state = {name: values[term] for name, term in results.items()}
            outputs.append(state["h"])
            ctx.tape += [values] * with_grad
        return torch.stack(outputs), torch.stack([*state.values()])

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor, d_last: Tensor) -> tuple[Tensor | None, ...]:
        tape, ctx.tape = ctx.tape, None
        d_start, found = Backward(ctx.program, tape).run(d_outputs, d_last)
        return None, d_start, *map(found.get, ctx.terms)
