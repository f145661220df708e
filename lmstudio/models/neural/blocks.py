"""What our transformer and the pretrained ones share: reading blocks, and holding their parts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.models.neural.sliding import SlidingArchitecture
from lmstudio.models.protocol import HEAD, Block, Hold, Parts

Held = dict[tuple[int, str], Floats]  # by layer and quantity, each unit's value or NaN if free


def read_blocks(
    model: SlidingArchitecture, ids: Ints, known: int, read: Callable[[Ints, int], list[Block]]
) -> list[Block]:
    """`read` does for one window what `HasAttention.blocks` does for a text."""
    windows = []
    for window, old in model.windows(known, len(ids)):
        unseen = ((0, 0), (0, 0), (window.start, len(ids) - window.stop))
        windows.append(
            [
                b if b.attention is None else b._replace(attention=np.pad(b.attention, unseen))
                for b in read(ids[window], old)
            ]
        )
    return [Block(*map(_joined, zip(*b, strict=True))) for b in zip(*windows, strict=True)]


def _joined(pieces: Sequence[Any]) -> Any:
    return None if any(each is None for each in pieces) else np.concatenate(pieces, axis=-2)


def held_values(holds: Sequence[Hold], parts: Parts) -> Held:
    held: Held = {}
    for (layer, quantity, unit), value in holds:
        free = np.full(parts[layer][quantity], np.nan, np.float32)
        held.setdefault((layer, quantity), free)[slice(None) if unit is None else unit] = value
    return held


def holding(x: Any, values: Floats | None, where: Any = np.where) -> Any:
    """`x` with these values in its last axis, in which a head takes several places."""
    if values is None:
        return x
    values = values.repeat(x.shape[-1] // len(values))
    return where(np.isnan(values), x, values)


def hold_in_torch(held: Held, blocks: Sequence[Any], merges: Sequence[Any]) -> None:
    """Hooks stay on a module for good, so it must be the caller's own copy. `merges` are the
    layers that take in the outputs of each block's heads, side by side."""
    import torch

    def where(free: Any, x: Any, values: Floats) -> Any:
        return torch.where(torch.from_numpy(free), x, torch.from_numpy(values))

    def hook(values: Floats) -> Callable[..., Any]:
        def change(*given: Any) -> Any:  # the last is a module's inputs, or else its output
            if isinstance(passed := given[-1], tuple | list):
                return (holding(passed[0], values, where), *passed[1:])
            return holding(passed, values, where)

        return change

    for (layer, quantity), values in held.items():
        if quantity == HEAD:
            merges[layer].register_forward_pre_hook(hook(values))
        else:
            blocks[layer].register_forward_hook(hook(values))
