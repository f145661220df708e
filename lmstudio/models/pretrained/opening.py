"""A pretrained model as the rest of the app knows models. The weights load on first use."""

import functools
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from lmstudio.base.arrays import Weights
from lmstudio.base.hub import Published, is_adapter, weight_files
from lmstudio.models.pretrained.architecture import Pretrained
from lmstudio.models.pretrained.checking import check_config, no_safetensors
from lmstudio.models.pretrained.config import LONGEST_CONTEXT
from lmstudio.text.tokenizers.pretrained import LOADING, PretrainedTokenizer
from lmstudio.text.vocabulary import Vocabulary


def open_pretrained(path: Path) -> tuple[Pretrained, Weights, PretrainedTokenizer, Vocabulary]:
    """hf:OWNER/NAME, a folder in the hub's format, or one with an adapter for either."""
    base = Published.at(path).pinned()
    architecture, tokenizer, vocabulary = _opened(base, base.folder())
    if not is_adapter(path):
        return architecture, {}, tokenizer, vocabulary
    from lmstudio.models.pretrained.adapter_files import read_adapter

    rank, weights = read_adapter(path, architecture.base)
    return msgspec.structs.replace(architecture, rank=rank), weights, tokenizer, vocabulary


@functools.lru_cache(4)
def _opened(base: Published, folder: Path) -> tuple[Pretrained, PretrainedTokenizer, Vocabulary]:
    whole, parameters, _ = check_config(base, folder)
    if not weight_files(folder):
        raise no_safetensors(base)
    config, tokenizer = whole.get_text_config(), PretrainedTokenizer(base=base)
    vocabulary = tokenizer.vocabulary(config.vocab_size)
    positions = getattr(config, "max_position_embeddings", None) or LONGEST_CONTEXT
    architecture = Pretrained(
        vocabulary=len(vocabulary),
        embedding=config.hidden_size,
        hidden=config.hidden_size,
        layers=config.num_hidden_layers,
        base=base,
        base_parameters=parameters,
        context=min(positions, LONGEST_CONTEXT) - len(tokenizer.pieces.opening),
    )
    ends = _eos_ids(folder, config)
    closing = vocabulary.decode(end for end in ends if end in range(len(vocabulary)))
    return architecture, msgspec.structs.replace(tokenizer, closing=tuple(closing)), vocabulary


def _eos_ids(folder: Path, config: Any) -> list[int]:
    """Those at which transformers stops writing. A chat model has one for the end of its turn."""
    ends = getattr(config, "eos_token_id", None)
    with LOADING, suppress(OSError, ValueError):  # not every model has this file
        from transformers import GenerationConfig

        own = GenerationConfig.from_pretrained(folder, local_files_only=True).eos_token_id
        ends = ends if own is None else own
    return ends if isinstance(ends, list) else [] if ends is None else [ends]
