"""Several examples as one sequence, with no padding and with their common opening read once.

A chat template's opening can be two thirds of a short example. Here it stands once, and the rest of
each example follows it. A mask lets a token see only the opening and its own example, and each
keeps the position that it would have alone. So the result is that of reading them one by one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lmstudio.base.arrays import Bools, Ints
from lmstudio.text.pairs import Row

_PLAIN_ATTENTION = ("llama", "qwen2", "qwen3", "gpt2")  # other designs may mix tokens past a mask


class Packed(NamedTuple):
    ids: Ints  # [tokens]
    positions: Ints  # [tokens]
    sees: Bools  # [tokens, tokens]
    asked: Ints  # [labels] the tokens whose prediction counts
    labels: Ints


def can_pack(config: Any) -> bool:
    return config.model_type in _PLAIN_ATTENTION and not getattr(config, "sliding_window", None)


def pack(rows: Sequence[Row]) -> Packed:
    before_replies = min(int(row.counted.argmax()) for row in rows) - 1
    openings = np.stack([row.ids[:before_replies] for row in rows])
    shared = int(np.append((openings == openings[0]).all(0), False).argmin())
    parts = [
        rows[0].ids[:shared],
        *(row.ids[shared:-1] for row in rows),
    ]  # the last is only a label
    owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    positions = [np.arange(shared), *(shared + np.arange(len(part)) for part in parts[1:])]
    return Packed(
        np.concatenate(parts).astype(np.int64),
        np.concatenate(positions),
        np.tril((owners[:, None] == owners) | (owners == 0)),
        shared + np.flatnonzero(np.concatenate([row.counted[shared + 1 :] for row in rows])),
        np.concatenate([row.ids[row.counted] for row in rows]).astype(np.int64),
    )
