"""Advice to glibc's memory allocator. Other systems ignore it."""

import ctypes
import functools
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -2, -3, -8


@functools.cache
def keep_freed_memory() -> None:
    """Large blocks would go back to the system, and each training step would fault them in anew."""
    if glibc := _glibc():
        for option, megabytes in ((_TRIM_THRESHOLD, 256), (_TOP_PAD, 128), (_MMAP_THRESHOLD, 32)):
            glibc.mallopt(option, megabytes << 20)


def return_freed_memory() -> None:
    if glibc := _glibc():
        glibc.malloc_trim(0)


def share_one_heap() -> None:
    """Each thread's own heap would stay as large as the largest job that it ever ran."""
    if glibc := _glibc():
        glibc.mallopt(_ARENA_MAX, 1)


@functools.cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
