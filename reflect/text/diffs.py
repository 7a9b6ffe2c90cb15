"""Diffs in git's own layout, for dry runs and reviews."""

import difflib

from reflect.text.decoding import text_of


def unified_diff(path: str, before: bytes | None, after: bytes | None) -> str:
    """None stands for a file that does not exist."""
    old, new = (text_of(data or b"").removesuffix("\n") for data in (before, after))
    lines = difflib.unified_diff(
        old.split("\n") if old else [],
        new.split("\n") if new else [],
        "/dev/null" if before is None else f"a/{path}",
        "/dev/null" if after is None else f"b/{path}",
        lineterm="",
    )
    return "".join(f"{line}\n" for line in lines)
