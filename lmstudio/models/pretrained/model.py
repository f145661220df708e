"""A pretrained model behind the protocols. Its state is the ids in its window."""

import functools
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights, chunks
from lmstudio.models.neural.blocks import held_values, hold_in_torch, read_blocks
from lmstudio.models.pretrained.config import PretrainedConfig
from lmstudio.models.pretrained.design import design_of
from lmstudio.models.pretrained.prefix_cache import Pass, PrefixCache
from lmstudio.models.protocol import HEAD, Block, Hold, LanguageModel, Parts
from lmstudio.text.tokenizers.pretrained import Pieces, PretrainedTokenizer

_PIECE = 128  # tokens in one call, which bounds the memory of their logits


class PretrainedModel(LanguageModel):
    """A text is read exactly as transformers reads it: after a BOS token only if the tokenizer adds
    one. Without it the first token would have no probability, so that is predicted from the
    token that separates texts.
    """

    def __init__(
        self, architecture: PretrainedConfig, weights: Weights, holds: Sequence[Hold] = ()
    ) -> None:
        self._model, self._weights, self._holds = architecture, weights, holds
        self._prefixes, self.score_chunk = PrefixCache(), _PIECE

    @functools.cached_property
    def _plain(self) -> Any:
        from lmstudio.models.pretrained.loading import module_of

        return module_of(self._model.base, self._model.rank, self._weights)

    @functools.cached_property
    def _module(self) -> Any:
        """Parts are held by hooks on a copy, so that no other thread's work can meet them."""
        from lmstudio.models.pretrained.loading import shallow_copy
        from lmstudio.models.pretrained.opened import blocks_of, merge_of

        if not self._holds:
            return self._plain
        blocks = blocks_of(module := shallow_copy(self._plain))
        hold_in_torch(held_values(self._holds, self._parts), blocks, list(map(merge_of, blocks)))
        return module

    @functools.cached_property
    def _parts(self) -> Parts:
        from lmstudio.models.pretrained.opened import blocks_of, merge_of

        heads = getattr(self._plain.config.get_text_config(), "num_attention_heads", 0)
        return {
            n: {"hidden": self._model.hidden} | ({HEAD: heads} if heads and merge_of(block) else {})
            for n, block in enumerate(blocks_of(self._plain))
        }

    @functools.cached_property
    def _lens(self) -> Callable[[Floats], Floats]:
        from lmstudio.models.pretrained.opened import Lens

        return Lens(self._plain)

    @functools.cached_property
    def _pieces(self) -> Pieces:
        return PretrainedTokenizer(base=self._model.base).pieces

    @functools.cached_property
    def _first(self) -> Floats:
        return self._read(np.array(self._pieces.opening or [self._pieces.boundary])).following

    def start(self) -> Ints:
        return np.zeros(0, np.int64)

    def advance(self, state: Ints, ids: Ints) -> Ints:
        text = np.concatenate([state, ids]).astype(np.int64)
        return text[self._model.window_start(len(text)) :].copy()

    def predict(self, state: Ints) -> Floats:
        return self._read(self._with_bos(state)).following if len(state) else self._first

    def score(self, state: Ints, ids: Ints) -> tuple[Floats, Ints]:
        text = np.concatenate([state, ids]).astype(np.int64)
        scores: list[Floats] = [np.zeros(0) if len(state) else self._first[text[:1]]]
        # A window's tokens predict their successors, so the last token need not be read.
        for window, known in self._model.windows(max(len(state) - 1, 0), len(text) - 1):
            last = window.stop == len(text) - 1 and len(text) - window.start <= self._model.context
            read = self._read(self._with_bos(text[window.start : window.stop + last]))
            own = read.log_probs
            if not last:
                own = np.append(own, read.following[text[window.stop]])
            scores.append(own[len(self._pieces.opening) + known :])
        return np.concatenate(scores), self.advance(state, ids)

    def stream(self, state: Ints) -> Generator[Floats, int, None]:
        return super().stream(self._begun(state))

    def quick_stream(self, state: Ints) -> Generator[Floats, int, None]:
        from lmstudio.models.pretrained.quick import runner_for

        design, state = design_of(self._module.config), self._begun(state)
        runner = None
        if design and not self._holds:  # its graph has no place for a hook
            runner = runner_for(self, design, self._model, self._weights)
        while True:
            token = yield runner.predict(self._with_bos(state)) if runner else self.predict(state)
            state = self.advance(state, np.array([token]))

    def predictions(self, state: Ints, ids: Ints) -> Iterator[Floats]:
        """Many tokens in one call cost little more than one, since the weights are fetched once."""
        if len(ids):
            yield self.predict(state)
        text = np.concatenate([state, ids])
        for window, known in self._model.windows(len(state), len(text) - 1):
            opened, cache = self._with_bos(text[window]), None
            for part in chunks(len(opened), _PIECE):
                rows, cache = self._forward(
                    opened[part] if cache is not None else opened[: part.stop], cache
                )
                wanted = part.stop - max(part.start, len(self._pieces.opening) + known)
                yield from rows[len(rows) - max(wanted, 0) :]

    def embeddings(self) -> Floats:
        return np.asarray(self._plain.get_input_embeddings().weight.detach())

    def blocks(self, ids: Ints, known: int) -> list[Block]:
        """Attention to the BOS token is left out, so a row may sum to less than 1."""
        from lmstudio.models.pretrained.opened import observe

        def read(window: Ints, old: int) -> list[Block]:
            bos = len(self._pieces.opening)
            return observe(self._module, self._with_bos(window), bos + old, bos)

        return read_blocks(self._model, ids, known, read)

    def lens(self, stream: Floats) -> Floats:
        return self._lens(stream)

    def holdable(self) -> Parts:
        return self._parts

    def holding(self, holds: Sequence[Hold]) -> "PretrainedModel":
        held = PretrainedModel(self._model, self._weights, (*self._holds, *holds))
        held._plain, held._parts = self._plain, self._parts
        return held

    def _begun(self, state: Ints) -> Ints:
        return state if len(state) or self._pieces.opening else np.array([self._pieces.boundary])

    def _with_bos(self, window: Ints) -> Ints:
        return np.concatenate([self._pieces.opening, window]).astype(np.int64)

    def _read(self, ids: Ints) -> Pass:
        earlier, known = self._prefixes.closest(ids)
        if earlier and known == len(ids):
            return earlier
        cache, scores = None, []
        if earlier:
            cache, scores = earlier.cache_up_to(known), [earlier.log_probs[:known]]
            if known == len(earlier.ids):
                scores.append(earlier.following[ids[known : known + 1]])
        for start in range(known, len(ids), _PIECE):
            stop = min(start + _PIECE, len(ids))
            rows, cache = self._forward(ids[start if cache is not None else 0 : stop], cache)
            rows, labels = rows[start - stop :], ids[start + 1 : stop + 1]
            scores.append(rows[np.arange(len(labels)), labels])
        self._prefixes.add(read := Pass(ids, np.concatenate(scores), rows[-1].copy(), cache))
        return read

    def _forward(self, ids: Ints, cache: Any) -> tuple[Floats, Any]:
        """The prediction after each token, [tokens, vocabulary], and the cache with them in it."""
        import torch

        module = self._module
        with torch.inference_mode():
            output = module(torch.from_numpy(ids)[None], cache=cache, use_cache=True)
            return output.logits[0].log_softmax(-1).numpy(), output.get("cache")
