"""Keeps a long-lived process from holding on to memory that it has freed. It does nothing without glibc."""

import ctypes
import sys

_M_ARENA_MAX = -8


def _libc(function: str, *arguments: int) -> None:
    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)


def share_between_threads() -> None:
    """By default each thread gets a heap of its own, and LanceDB's compaction leaves megabytes behind in each."""
    _libc("mallopt", _M_ARENA_MAX, 1)


def give_back() -> None:
    """Returns freed memory to the system."""
    _libc("malloc_trim", 0)
