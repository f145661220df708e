"""Using several cores for numpy, which lets go of Python's lock while it computes."""

import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import psutil
from threadpoolctl import ThreadpoolController

from lmstudio.base.arrays import chunks

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 4
_AT_ONCE = 16  # items between two chances to stop


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS's own threads spin while they are idle, and would hold up ours."""
    return _blas().limit(limits=1)  # type: ignore[no-any-return]


def map_on_cores(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """As `map`. Nothing runs while the caller has a result in hand, so it may pause or stop."""
    if len(items) < _AT_ONCE:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(min(psutil.cpu_count(logical=False) or 1, _MOST_THREADS)) as pool:
        for part in chunks(len(items), _AT_ONCE):
            with one_blas_thread():
                results = list(pool.map(function, items[part]))
            yield from results


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
