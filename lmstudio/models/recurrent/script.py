"""The recurrent layers, as a plain PyTorch script has them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lmstudio.models.recurrent.architecture import Recurrent

_CLASSES = {"lstm": "LSTM", "gru": "GRU"}
_BODY = '''\
class Body(nn.Module):
    """The same weights serve every step, and only the state carries the past."""

    def __init__(self):
        super().__init__()
        self.rnn = nn.{layer}({arguments})

    def forward(self, x, state):  # [steps, batch, INPUTS] -> [steps, batch, HIDDEN]
        x, state = self.rnn(x, state)  # a state of None is all zeros
        # The state goes on to the next batch, but the gradient stops here.
        return F.dropout(x, DROPOUT, self.training), {detached}
'''


def body(model: "Recurrent") -> str:
    arguments = ["INPUTS", "HIDDEN", "LAYERS"]
    arguments += ['nonlinearity="relu"'] * (model.kind == "rnn-relu")
    arguments += ["dropout=DROPOUT"] * (model.layers > 1)  # torch puts it between the layers
    two_parts = len(model.cell.carried) > 1
    return _BODY.format(
        layer=_CLASSES.get(model.kind, "RNN"),
        arguments=", ".join(arguments),
        detached="(state[0].detach(), state[1].detach())" if two_parts else "state.detach()",
    )
