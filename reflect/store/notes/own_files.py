"""Tells the files that `reflect` makes from those that a person has put beside them."""

import re

from reflect.model.kinds import FOLDERS

OWN_FOLDERS = (*FOLDERS.values(), "ledger", "crew")
TOP_FILES = ("reflect.toml", "README.md", ".gitignore", ".gitattributes")
_OWN_NAME = re.compile(
    r"(ledger|crew|discoveries)/[^/]+\.jsonl"
    r"|skills/[^/]+/SKILL\.md"
    r"|episodes/\.gitignore"
    r"|.+[-/]([0-9a-f]{4}|[0-9a-f]{8})\.(md|jsonl)"  # A note that we name ends in a hash.
)


def is_own_file(path: str) -> bool:
    """Whether `reflect` gives files such a name."""
    return path in TOP_FILES or (path.partition("/")[0] in OWN_FOLDERS and bool(_OWN_NAME.fullmatch(path)))
