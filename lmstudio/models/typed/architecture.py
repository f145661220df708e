"""The kind of model whose cell is typed. It is run and exported as any recurrent one."""

from typing import Any

from lmstudio.models.recurrent.architecture import GRU, Recurrent, ReluRNN, TanhRNN
from lmstudio.models.typed.config import TypedConfig
from lmstudio.models.typed.script import body


class Typed(TypedConfig, Recurrent, frozen=True, tag="cell"):
    def network(self, dropout: float = 0.0, input_dropout: float = 0.0) -> Any:
        from lmstudio.models.typed.network import TypedNetwork

        return TypedNetwork(self, dropout, input_dropout)

    def script(self) -> str:
        return body(self)

    @property
    def _nearest(self) -> type[Recurrent]:
        """The built-in cell whose learning rates it takes."""
        kinds = {node.kind for node in self.cell_of(0).nodes()}
        return GRU if "sigmoid" in kinds else TanhRNN if "tanh" in kinds else ReluRNN

    sgd_rate = property(lambda self: self._nearest.sgd_rate)
    adam_rate = property(lambda self: self._nearest.adam_rate)
    matrix_rate = property(lambda self: self._nearest.matrix_rate)
