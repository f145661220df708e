"""Predicting with 8-bit weights through onnxruntime, for writing at random."""

import platform
import threading
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import onnxruntime
import psutil
import torch

from lmstudio.base.allocator import return_freed_memory
from lmstudio.base.arrays import Floats, Ints, Weights, chunks, common_prefix
from lmstudio.models.pretrained.config import PretrainedConfig
from lmstudio.models.pretrained.design import Design, tensors
from lmstudio.models.pretrained.quick_graph import BLOCK, QuickGraph

_PIECE = 128  # tokens in one call, which bounds its memory
_TEXTS = 3  # whose keys and values a runner keeps
_runners: WeakKeyDictionary[object, "QuickRunner"] = WeakKeyDictionary()
_building = threading.Lock()


def runner_for(
    owner: object, design: Design, model: PretrainedConfig, adapters: Weights
) -> "QuickRunner | None":
    """None where it would not be quicker. Each is large, so only the last two are kept."""
    if design.width % BLOCK or design.inner % BLOCK or design.head_size % 16:
        return None
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if is_x86 and not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return None  # onnxruntime's kernels need AVX2
    with _building:
        if not (runner := _runners.pop(owner, None)):
            for other in list(_runners)[:-1]:
                del _runners[other]
            if psutil.virtual_memory().available < 3 * model.base_parameters:
                return None
            runner = QuickRunner(design, model, adapters)
            return_freed_memory()
        _runners[owner] = runner
        return runner


@dataclass(eq=False)
class _Text:
    ids: Ints
    cache: Floats  # [layers, keys and values, 1, heads, tokens, head size]
    binding: Any  # has the graph write into `cache` itself, since a copy would cost half a step


class QuickRunner:
    def __init__(self, design: Design, model: PretrainedConfig, adapters: Weights) -> None:
        longest = model.context + 8  # room for the opening marks and the blank token
        graph = QuickGraph(design, tensors(design, model.base, adapters), longest)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
        options.add_session_config_entry("session.force_spinning_stop", "1")  # between two calls
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, graph.arrays.values()))
        options.add_external_initializers(list(graph.arrays), values)
        self._session = onnxruntime.InferenceSession(
            graph.serialized(), options, ["CPUExecutionProvider"]
        )
        self._tables, self._output = graph.tables, graph.output
        self._shape = (design.layers, 2, 1, design.kv_heads, longest, design.head_size)
        self._texts: list[_Text] = []
        self._lock = threading.Lock()

    def predict(self, ids: Ints) -> Floats:
        """Reads only what follows the longest start that these ids share with a recent text."""
        with self._lock:
            text = self._closest(ids[:-1])
            known = len(text.ids)
            for part in chunks(len(ids) - known, _PIECE):
                log_probs = self._read(text, ids[known:][part])
            return log_probs

    def _closest(self, ids: Ints) -> _Text:
        """A text that these ids go on from. One that goes another way is copied, and not cut."""
        shared = {text: common_prefix(text.ids, ids) for text in self._texts}
        best = max(shared, key=lambda text: (shared[text], -len(text.ids)), default=None)
        if not best or shared[best] < len(best.ids):
            earlier, best = best, self._empty()
            if earlier:
                best.ids = ids[: (known := shared[earlier])].copy()
                best.cache[..., :known, :] = earlier.cache[..., :known, :]
        self._texts = [best, *(text for text in self._texts if text is not best)][:_TEXTS]
        return best

    def _empty(self) -> _Text:
        text = _Text(np.zeros(0, int), np.zeros(self._shape, "f"), self._session.io_binding())
        text.binding.bind_output(self._output)
        for n, pair in enumerate(text.cache):
            for name, array in zip((f"keys.{n}", f"values.{n}"), pair, strict=True):
                value = onnxruntime.OrtValue.ortvalue_from_numpy(array)
                text.binding.bind_ortvalue_input(name, value)
                text.binding.bind_ortvalue_output(f"new_{name}", value)
        return text

    def _read(self, text: _Text, ids: Ints) -> Floats:
        start, stop = len(text.ids), len(text.ids) + len(ids)
        x = self._tables["token_embd.weight"][ids]
        if "position_embd.weight" in self._tables:
            x += self._tables["position_embd.weight"][start:stop]
        inputs = {"x": x[None], "last": np.array([stop], "i"), "length": np.array(stop + 1, "i")}
        for name, array in inputs.items():
            text.binding.bind_cpu_input(name, array)
        self._session.run_with_iobinding(text.binding)
        text.ids = np.append(text.ids, ids)
        return np.array(text.binding.get_outputs()[0].numpy()[0, 0])
