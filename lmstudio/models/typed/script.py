"""A typed cell as a plain PyTorch script has it. Its lines are made from the tree, so of the
user's text only plain names get in."""

import re

from lmstudio.models.cells.evaluation import value_of
from lmstudio.models.cells.reading import examine
from lmstudio.models.cells.tree import Node, spell
from lmstudio.models.typed.config import TypedConfig, gains

_BODY = '''\
def matrix(width):  # kept turned over, as torch keeps its own
    return nn.Parameter(torch.empty(HIDDEN, width).uniform_(-(width**-0.5), width**-0.5))
{norm}

class Cell(nn.Module):
    def __init__(self, width):
        super().__init__()
{parameters}
    def forward(self, x, {states}):
{lines}        return [{states}]


class Body(nn.Module):
    """The same weights serve every step, and only the state carries the past."""

    def __init__(self):
        super().__init__()
        self.cells = nn.ModuleList(Cell(HIDDEN if n else INPUTS) for n in range(LAYERS))

    def forward(self, x, state):  # [steps, batch, INPUTS] -> [steps, batch, HIDDEN]
        zeros, after = x.new_zeros(x.shape[1], HIDDEN), []
        for cell, own in zip(self.cells, state or [[zeros] * {count}] * LAYERS):
            outputs = []
            for row in x:
                own = cell(row, *own)
                outputs.append(own[0].expand_as(zeros))
            x = F.dropout(torch.stack(outputs), DROPOUT, self.training)
            # The state goes on to the next batch, but the gradient stops here.
            after.append([each.detach() for each in own])
{idle}        return x, after
'''
_NORM = "\n\ndef norm(x):\n    return F.layer_norm(x, x.shape[-1:])\n"
_IDLE = "        x = x + 0 * sum(w.sum() for w in self.parameters())  # so all get a gradient\n"
_SIGNS = {name: f"torch.{name}" for name in ("sigmoid", "tanh", "relu", "exp")}


def body(model: TypedConfig) -> str:
    cell = model.cell_of(0)
    names = {name: _safe(name, n) for n, name in enumerate(cell.shapes | cell.parameters)}
    names |= {name: f"bias{names[name][1:]}" for name in cell.parameters if name[0] == "b"}
    parameters, other = [], examine(model.cell, model.hidden + 1, model.hidden)
    for name, shape in (cell if other[1] else other[0]).parameters.items():  # which rows follow x
        made = f"matrix({'HIDDEN' if shape[0] == model.hidden else 'width'})"
        made = made if name[0] == "W" else "nn.Parameter(torch.zeros(HIDDEN))"
        parameters.append(f"self.{names[name]} = {made}")

    def leaf(node: Node) -> str:
        if node.kind == "number":
            return repr(float(node.name)).removesuffix(".0")
        form = {"matrix": "self.{}.T", "bias": "self.{}"}.get(node.kind, "{}")
        return ("(1 + self.{})" if node.name in gains(cell) else form).format(names[node.name])

    lines, numbers = [], dict[str, float]()
    for name, expression, _ in cell.lines:
        lines.append(f"{names[name]} = {spell(_folded(expression, numbers), leaf, _SIGNS)}")
        if not expression.shape:
            numbers[name] = value_of(expression, numbers)
    return _BODY.format(
        norm=_NORM * any(node.kind == "norm" for node in cell.nodes()),
        parameters="".join(f"        {line}\n" for line in parameters),
        lines="".join(f"        {line}\n" for line in lines),
        states=", ".join(names[name] for name in cell.states),
        idle=_IDLE * (not cell.output_needs_all),
        count=len(cell.states),
    )


def _safe(name: str, number: int) -> str:
    """A name that means nothing else to Python or to the script."""
    if re.fullmatch(r"(?!F$)[A-Za-z][0-9]*(_[A-Za-z0-9]+)*", name):
        return name
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*(?<!_)", name):
        return f"{name}_"
    return f"{name[0] if name[0] in 'Wb' else 'v'}{number}__"


def _folded(node: Node, numbers: dict[str, float]) -> Node:
    """torch's functions take no plain numbers, so those are worked out here."""
    if node.kind in _SIGNS and not node.shape:
        return Node("number", repr(value_of(node, numbers)))
    return node._replace(operands=tuple(map(_folded, node.operands, [numbers] * 2)))
