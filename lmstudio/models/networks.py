"""The table of the networks that are trained from nothing."""

from lmstudio.models.recurrent.architecture import GRU, LSTM, ReluRNN, TanhRNN
from lmstudio.models.transformer.architecture import Transformer
from lmstudio.models.typed.architecture import Typed
from lmstudio.models.window.architecture import Window

# msgspec reads a stored architecture as the member of a union that its `kind` names.
AnyNetwork = LSTM | GRU | TanhRNN | ReluRNN | Typed | Transformer | Window
