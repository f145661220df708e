"""Setting the CPU up for training: threads, denormals and the memory allocator."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from lmstudio.base.allocator import keep_freed_memory
from lmstudio.training.hardware.devices import cpu_cores
from lmstudio.training.plan import Plan

_MOST_THREADS = 16
_SHARD_ROWS = 8  # with fewer, a product spends its time on fetching the weights
_SHARD_PRODUCTS = 1_500_000  # in a time step; with fewer, threads queue for Python's lock
_LARGE_LAYERS = 10_000_000  # weights; such products take long enough to be worth sharing


def thread_count(plan: Plan) -> int:
    """How many threads share each product. Most networks get one, and shards instead."""
    model = plan.neural
    large = model.pretrained or model.layer_weights > _LARGE_LAYERS
    return min(cpu_cores(), _MOST_THREADS) if large else 1


def shard_count(plan: Plan, rows: int) -> int:
    """Into how many parts a batch is cut; see shards.py. It changes the rounding, so it follows
    the number of cores and never how busy they are."""
    if plan.device != "cpu" or thread_count(plan) > 1:
        return 1
    worthwhile = min(rows // _SHARD_ROWS, rows * plan.neural.parameters // _SHARD_PRODUCTS)
    return max(min(cpu_cores(), _MOST_THREADS, worthwhile), 1)


@contextmanager
def cpu_threads(threads: int) -> Iterator[None]:
    """Threads and denormals belong to the calling thread, which gets its own back afterwards."""
    keep_freed_memory()
    before = torch.get_num_threads()
    if threads != before:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # vanishing gradients would make a CPU many times slower
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        if threads != before:
            torch.set_num_threads(before)
