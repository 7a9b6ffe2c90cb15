"""What removing our entries cannot tell: whether a file or folder was there before, and how its gaps were written.

A receipt holds no copy of the settings, which may hold keys. Without one, uninstalling still removes only ours.
"""

import difflib
import os
import re
from pathlib import Path

import msgspec

from reflect.store.home import state_path
from reflect.store.sha import text_hash


class Receipt(msgspec.Struct, frozen=True):
    """What an install notes about one file, in the local state."""

    existed: bool = False
    folders: tuple[str, ...] = ()
    """Those made for the file."""
    digest: str = ""
    """Of the text that is left when our entries are removed."""
    repairs: tuple[tuple[int, int, str], ...] = ()
    """The replacements that turn that text into the original, such as an empty `"hooks": {}` put back."""

    def restore(self, stripped: str) -> str:
        """The original if nothing else has changed since; otherwise the text as it is."""
        if text_hash(stripped) == self.digest:
            for start, end, text in reversed(self.repairs):
                stripped = stripped[:start] + text + stripped[end:]
        return stripped


def receipt_for(path: Path, earlier: Receipt, original: str | None, stripped: str) -> Receipt:
    """`original` is the text before our first install, and `stripped` what removing our entries would leave."""
    folders = {*earlier.folders, *(str(folder) for folder in path.parents if not folder.exists())}
    repairs = () if original is None else _repairs(stripped, original)
    return Receipt(original is not None, tuple(sorted(folders)), text_hash(stripped), repairs)


def receipt_path(path: Path) -> Path:
    return Path(state_path("wiring", f"{text_hash(os.path.realpath(path))[:16]}.json"))


def load_receipt(path: Path) -> Receipt:
    """An empty one if it is missing or damaged."""
    try:
        return msgspec.json.decode(receipt_path(path).read_bytes(), type=Receipt)
    except (OSError, msgspec.DecodeError):
        return Receipt()


def _common_length(one: str, other: str) -> int:
    differences = (index for index, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differences, min(len(one), len(other)))


def _repairs(text: str, original: str) -> tuple[tuple[int, int, str], ...]:
    head = _common_length(text, original)
    tail = _common_length(text[head:][::-1], original[head:][::-1])
    old, new = (re.findall(r"\w+|\W", whole[head : len(whole) - tail]) for whole in (text, original))
    return tuple(
        (head + len("".join(old[:start])), head + len("".join(old[:end])), "".join(new[first:last]))
        for tag, start, end, first, last in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if tag != "equal"
    )
