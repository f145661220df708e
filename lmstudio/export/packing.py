"""A network's arrays as text for a web page, as exact as a given room allows.

Floats are kept as they are if they fit. Otherwise each matrix is rounded to whole multiples of the
finest step that fits, and compression drops the leading zeros. `unpack` in resources/page/graph.js
reads the result.
"""

import zlib
from collections.abc import Collection
from typing import Any

import numpy as np

from lmstudio.base.arrays import Weights
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task

_FINEST, _COARSEST = 22.0, 11.0  # bits below a typical weight; with fewer the text would drift
_COMMON = 128  # Past these a token's row is rounded more coarsely, as by Zipf's law it is rarer.
Layout = dict[str, Any]


def pack(
    arrays: Weights, matrices: Collection[str], tables: Collection[str], room: int
) -> Task[tuple[Layout, str]]:
    """Only `matrices` are rounded. Of those, `tables` have a row for each token."""
    rounded, bits = max(sum(arrays[name].size for name in matrices), 1), None
    while True:
        yield Progress(tr("Packing the weights"))
        layout, data = _compressed(arrays, matrices if bits else (), tables if bits else (), bits)
        excess = 8 * (len(data) - room * 4 // 5)
        if excess <= 0 or bits == _COARSEST:
            return layout, _base85(data)
        bits = max(min((bits or 25.0) - excess / rounded - 0.05, _FINEST), _COARSEST)


def _compressed(
    arrays: Weights, matrices: Collection[str], tables: Collection[str], bits: float | None
) -> tuple[Layout, bytes]:
    entries, words = [], []
    for name, array in arrays.items():
        values, step = np.asarray(array, "<f4"), 0.0
        if bits and name in matrices and np.isfinite(values).all() and values.any():
            step = max(float(values.std(dtype=float)) / 2**bits, float(abs(values).max()) / 2**29)
            rarity = np.maximum(np.arange(len(values)) // _COMMON, 1)[:, None] ** (name in tables)
            whole = np.rint(values / (step * rarity)).astype("<i4")
            values = (whole << 1) ^ (whole >> 31)  # the sign goes last, so small stays small
        entries.append((name, values.shape, step))
        words.append(values.ravel().view("<u4"))
    # All the first bytes, then all the second and so on: like bytes compress better together.
    planes = np.concatenate(words).view(np.uint8).reshape(-1, 4).T.tobytes()
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    data = compressor.compress(planes) + compressor.flush()
    coarser = [name for name, _, step in entries if step and name in tables]
    return {"arrays": entries, "tables": coarser, "common": _COMMON, "bytes": len(data)}, data


def _base85(data: bytes) -> str:
    """Five characters for four bytes, where base64 takes a fifteenth more. None of them is <."""
    words = np.frombuffer(data + bytes(-len(data) % 4), "<u4")
    digits = (words[:, None] // 85 ** np.arange(4, -1, -1, dtype=np.uint32) % 85).astype(np.uint8)
    return bytes((digits + 40).data).replace(b"<", b"~").decode()
