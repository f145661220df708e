"""A layer of any cell in torch, by the `Program` of its equations.

Autograd would make a matrix's gradient anew at every step, and add them up. Here the steps use the
matrix as a constant, and its gradient is one product over all of them.
"""

from operator import methodcaller
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from lmstudio.models.cells.evaluation import OPERATORS, OneHot, Values
from lmstudio.models.cells.program import Functions, Program
from lmstudio.models.neural.fast.softmax import working_dtype

_FUNCTIONS: Functions = {
    **OPERATORS,
    **{name: getattr(torch, name) for name in ("sigmoid", "tanh", "relu", "exp")},
    "norm": lambda x: F.layer_norm(x, x.shape[-1:]),
    "join": lambda *parts: torch.cat(parts, dim=-1),
    "split": lambda count: methodcaller("chunk", count, -1),
}


def run_layer(
    program: Program, weights: Values, x: Tensor | OneHot, rows: Tensor | None, state: Values
) -> tuple[Tensor, Tensor]:
    """Each step's h, and the last state. The input is x [steps, batch, width], or `x[rows]`."""
    dtype = working_dtype(state["h"])
    state = {name: value.to(dtype) for name, value in state.items()}
    zeros = torch.zeros_like(state["h"][0])
    once = program.once({name: w.to(dtype) for name, w in weights.items()}, zeros, _FUNCTIONS)
    x, tokens = (x, x.ids.shape) if isinstance(x, OneHot) else (x.to(dtype), x.shape[:-1])
    ahead = program.ahead(once, x, zeros.expand(*tokens, -1), _FUNCTIONS)
    if rows is not None:
        ahead, tokens = {term: F.embedding(rows, each) for term, each in ahead.items()}, rows.shape
    products = {}
    for term in program.products:
        _, matrix, addend = term.operands
        products[term] = product = _Product(once[matrix])
        ahead[addend] = _Gathered.apply(ahead[addend], once[matrix], product.vectors)  # type: ignore[no-untyped-call]
    by_step = zip(*(each.unbind() for each in ahead.values()), range(tokens[0]), strict=True)
    steps = list(program.stepper(once, _FUNCTIONS, products)(by_step, state))
    return torch.stack([new["h"] for new in steps]), torch.stack([steps[-1][n] for n in state])


class _Product:
    def __init__(self, matrix: Tensor) -> None:
        self._matrix = matrix.detach().contiguous()
        self.vectors: list[Tensor] = []

    def __call__(self, vector: Tensor, addend: Tensor) -> Tensor:
        self.vectors.append(vector.detach())
        return torch.addmm(addend, vector, self._matrix)


class _Gathered(torch.autograd.Function):
    """Passes a product's addend through, since that gets the same gradient as the product."""

    @staticmethod
    def forward(ctx: Any, addends: Tensor, matrix: Tensor, vectors: list[Tensor]) -> Tensor:
        ctx.vectors = vectors  # the steps will fill it
        return addends.view_as(addends)

    @staticmethod
    def backward(ctx: Any, d_products: Tensor) -> tuple[Tensor, Tensor, None]:
        vectors = torch.cat(ctx.vectors).to(d_products.dtype)
        return d_products, vectors.T @ d_products.flatten(0, 1), None
