"""Looking into a model of transformers, of whatever design, through hooks on a copy of it.

Designs name their parts as they like, so a part is known by what it does wherever that can be.
"""

import re
import threading
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.models.pretrained.loading import shallow_copy
from lmstudio.models.protocol import Block

_MERGE = re.compile(r"(.*(?<!linear_)(attn|attention))\.(o_proj|out_proj|c_proj|dense)")


def blocks_of(module: Any) -> list[Any]:
    depth = module.config.get_text_config().num_hidden_layers
    lists = (part for part in module.get_decoder().modules() if isinstance(part, nn.ModuleList))
    return next((list(each) for each in lists if len(each) == depth), [])


def merge_of(block: Any) -> Any:
    """The layer that takes in the outputs of all its heads. None if it has no heads."""
    return next((part for name, part in block.named_modules() if _MERGE.fullmatch(name)), None)


def observe(module: Any, ids: Ints, known: int, lead: int) -> list[Block]:
    """At the tokens from `known` on. Attention to the first `lead` tokens is left out."""
    own = shallow_copy(module)
    own.set_attn_implementation("eager")  # the fast kernel never forms the attention weights
    watchers = [_Watcher(block, len(ids), known) for block in blocks_of(own)]
    with torch.inference_mode():
        own.base_model(torch.from_numpy(ids)[None], use_cache=False)
    if not watchers or any(each.before is None or each.after is None for each in watchers):
        raise _no_stream()
    return [
        Block(None if w.shares is None else w.shares[..., lead:], w.before, w.between, w.after)
        for w in watchers
    ]


class _Watcher:
    """Notes what goes into and comes out of one block, and of each of its parts."""

    def __init__(self, block: Any, length: int, known: int) -> None:
        self._length, self._known = length, known
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self.before = self.between = self.after = self.shares = None  # type: Any
        for part in block.children():
            part.register_forward_hook(self._part_done, with_kwargs=True)
        block.register_forward_pre_hook(self._begin, with_kwargs=True)
        block.register_forward_hook(self._find_between, prepend=True)  # before any unit is held
        block.register_forward_hook(self._end)

    def _rows(self, passed: Any) -> Floats | None:
        """If it is a vector for each token, those that are wanted."""
        x = passed[0] if isinstance(passed, tuple | list) and passed else passed
        if isinstance(x, Tensor) and x.shape[:-1] in ((1, self._length), (self._length,)):
            return np.array(x.reshape(self._length, -1)[self._known :].numpy())
        return None

    def _begin(self, _: Any, given: Any, named: Any) -> None:
        self.before = self._rows(given or named.get("hidden_states"))

    def _part_done(self, _: Any, given: Any, named: Any, output: Any) -> None:
        self._inputs.append(self._rows(given or named.get("hidden_states")))
        self._outputs.append(self._rows(output))
        for x in output[1:] if isinstance(output, tuple | list) else ():
            if isinstance(x, Tensor) and x.shape[2:] == (self._length, self._length):
                self.shares = x[0, :, self._known :].numpy().copy()

    def _find_between(self, _: Any, __: Any, output: Any) -> None:
        """What some part reads that is the input plus what one part gave, and lacks only what
        another gave to be the output. There is none if the two work side by side."""
        before, after = self.before, self._rows(output)
        if before is None or after is None:
            return
        inputs, outputs = (
            [x for x in seen if x is not None and x.shape == before.shape == after.shape]
            for seen in (self._inputs, self._outputs)
        )
        for x in inputs:
            sums = ((before, x), (x, after))
            if all(any(np.array_equal(a + added, b) for added in outputs) for a, b in sums):
                self.between = x
        self._inputs, self._outputs = [], []

    def _end(self, _: Any, __: Any, output: Any) -> None:
        self.after = self._rows(output)


class Lens:
    """A copy of the model whose blocks do no work, but hand on vectors that it is given. So all
    that follows them, such as a last norm or a cap on the logits, is the design's own code."""

    def __init__(self, module: Any) -> None:
        self._module, self._lock = shallow_copy(module), threading.Lock()
        if not (blocks := blocks_of(self._module)):
            raise _no_stream()
        outputs: list[Any] = []
        with blocks[-1].register_forward_hook(lambda _, __, output: outputs.append(output)):
            expected = self._run(1)
        self._rest = outputs[0][1:] if isinstance(outputs[0], tuple | list) else None
        last = outputs[0] if self._rest is None else outputs[0][0]
        self._blocks = blocks
        if last.ndim != 3 or not np.allclose(self(last[0].numpy()), expected, atol=1e-4):
            raise _no_stream()

    def __call__(self, stream: Floats) -> Floats:
        x = torch.tensor(stream)[:, None]  # each vector is a text of one token
        with self._lock:
            for block in self._blocks:
                block.forward = partial(_give, x if self._rest is None else (x, *self._rest))
            return self._run(len(x))

    def _run(self, rows: int) -> Floats:
        with torch.inference_mode():
            logits = self._module(torch.ones(rows, 1, dtype=torch.long), use_cache=False).logits
            return np.asarray(logits[:, 0].log_softmax(-1).numpy())


def _give(output: Any, /, *_: Any, **__: Any) -> Any:
    return output


def _no_stream() -> StudioError:
    return StudioError(
        tr("The blocks of this model do not hand on one vector for each token, as is drawn here."),
        tr("Choose another model."),
    )
