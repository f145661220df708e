"""A pretrained model behind the protocols. Its state is the ids in its window."""

import functools
import re
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights, chunks
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.models.pretrained.config import PretrainedConfig
from lmstudio.models.pretrained.design import design_of
from lmstudio.models.pretrained.prefix_cache import Pass, PrefixCache
from lmstudio.models.protocol import LanguageModel
from lmstudio.text.tokenizers.pretrained import Pieces, PretrainedTokenizer

_PIECE = 128  # tokens in one call, which bounds the memory of their logits


class PretrainedModel(LanguageModel):
    """A text is read exactly as transformers reads it: after a BOS token only if the tokenizer adds
    one. Without it the first token would have no probability, so that is predicted from the
    token that separates texts.
    """

    def __init__(self, architecture: PretrainedConfig, weights: Weights) -> None:
        self._model, self._weights = architecture, weights
        self._prefixes, self.score_chunk = PrefixCache(), _PIECE

    @functools.cached_property
    def _module(self) -> Any:
        from lmstudio.models.pretrained.loading import module_of

        return module_of(self._model.base, self._model.rank, self._weights)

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
        runner = design and runner_for(self, design, self._model, self._weights)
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
        return np.asarray(self._module.get_input_embeddings().weight.detach())

    @property
    def attention_layers(self) -> Sequence[int]:
        """Some designs have convolutions or recurrent layers between those that attend."""
        config = self._module.config.get_text_config()
        kinds = getattr(config, "layer_types", None) or ["attention"] * self._model.layers
        return [n for n, kind in enumerate(kinds) if re.search("(?<!linear_)attention", kind)]

    def attention(self, ids: Ints, layer: int) -> Floats:
        """What goes to the BOS token is left out, so a row may sum to less than 1."""
        import torch

        from lmstudio.models.pretrained.loading import shallow_copy

        plain, bos = shallow_copy(self._module), len(self._pieces.opening)
        plain.set_attn_implementation("eager")  # the fast kernel never forms the attention weights
        shares, layers = None, self.attention_layers
        for window, known in self._model.windows(0, len(ids)):
            with torch.inference_mode():
                opened = torch.from_numpy(self._with_bos(ids[window]))[None]
                maps = plain.base_model(opened, output_attentions=True).get("attentions") or ()
            maps = [each for each in maps if each is not None]
            if layer not in layers or len(maps) != len(layers):  # they cannot be matched up
                raise StudioError(tr("This layer has no attention to show."), tr("Choose another."))
            own = maps[layers.index(layer)][0, :, bos + known :, bos:].numpy()
            if shares is None:
                shares = np.zeros((len(own), len(ids), len(ids)), np.float32)
            shares[:, window.start + known : window.stop, window] = own
        return np.zeros((1, 0, 0)) if shares is None else shares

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
