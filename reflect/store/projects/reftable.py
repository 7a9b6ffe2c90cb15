"""Reads HEAD from git's reftable format, in which the file `HEAD` is only a stub. Import-light, for hooks."""

import os

_ONE_HASH, _TWO_HASHES, _SYMBOLIC = 1, 2, 3


def head(git_folder: str) -> str | None:
    """The ref that HEAD names. None if it is detached, or if git has just replaced the tables."""
    try:
        with open(os.path.join(git_folder, "reftable", "tables.list"), encoding="ascii") as listing:
            tables = listing.read().split()
        for table in reversed(tables):
            if (target := _head_in(os.path.join(git_folder, "reftable", table))) is not None:
                return target or None
    except (OSError, ValueError, IndexError):
        return None
    return None


def _head_in(table: str) -> str | None:
    """Empty for a HEAD that is no symbolic ref, and None if this table does not set it."""
    with open(table, "rb") as file:
        header = file.read(32)
        start = 24 if header[4] == 1 else 28
        if header[start : start + 1] != b"r":
            return None
        file.seek(0)
        block = file.read(int.from_bytes(header[start + 1 : start + 4]))
    hash_size = 32 if header[24:start] == b"s256" else 20
    end = len(block) - 2 - 3 * int.from_bytes(block[-2:])
    name, at = b"", start + 4
    # Refs are sorted by name, which puts HEAD in the first block.
    while at < end and name < b"HEAD":
        shared, at = _number(block, at)
        packed, at = _number(block, at)
        length, kind = divmod(packed, 8)
        name = name[:shared] + block[at : at + length]
        _, at = _number(block, at + length)
        if kind == _SYMBOLIC:
            size, at = _number(block, at)
        else:
            size = {_ONE_HASH: hash_size, _TWO_HASHES: 2 * hash_size}.get(kind, 0)
        if name == b"HEAD":
            return block[at : at + size].decode("utf-8", "replace") if kind == _SYMBOLIC else ""
        at += size
    return None


def _number(block: bytes, at: int) -> tuple[int, int]:
    """One of git's variable-length integers, and where it ends."""
    value = block[at] & 0x7F
    while block[at] & 0x80:
        at += 1
        value = (value + 1) << 7 | block[at] & 0x7F
    return value, at + 1
