"""Tells a typo fix from a change of meaning."""

import difflib
import re
from collections.abc import Sequence
from functools import lru_cache

_FILLERS = frozenset({"a", "an", "the"})
_POLAR = frozenset({"no", "not", "now", "never", "newer", "none", "dont", "cant", "wont", "with", "without"})


def same_substance(old: str, new: str) -> bool:
    """Whether an edit only mended spelling, case, articles or punctuation."""
    before, after = _words(old), _words(new)
    if _loses_a_word(before, after):  # Most pairs end here, and aligning them would take far longer.
        return False
    for operation, a, b, c, d in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        gone, come = before[a:b], after[c:d]
        if operation == "equal" or ("".join(gone) == "".join(come) and "".join(gone).isalpha()):
            continue
        if len(gone) != len(come) or not all(map(_is_typo, gone, come)):
            return False
    return True


def _loses_a_word(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether some word is nowhere in `after`, even misspelt, split or joined to its neighbour."""
    joined, kept = "".join(after), set(after)
    return any(word not in joined and not any(_is_typo(word, other) for other in kept) for word in set(before) - kept)


@lru_cache(maxsize=256)  # Recall compares each result with each other one.
def _words(text: str) -> tuple[str, ...]:
    words = re.findall(r"(?<!\w)-+\w+|\w+[+#]*|[<>=!]=|(?<=\s)[<>](?=\s?\d)", re.sub("['’]", "", text.casefold()))
    return tuple(word for word in words if word not in _FILLERS and word != "teh")


def _is_typo(a: str, b: str) -> bool:
    if a[0] != b[0] or not (a + b).isalpha() or {a, b} <= _POLAR:
        return False
    if sorted(a) == sorted(b):
        return sum(x != y for x, y in zip(a, b, strict=True)) == 2
    if max(len(a), len(b)) < 5 or a + "s" == b == "https" or b + "s" == a == "https":
        return False  # Short words that differ by a letter are different tools: tox and nox, npm and npx.
    kept = sum(block.size for block in difflib.SequenceMatcher(None, a, b).get_matching_blocks())
    return max(len(a), len(b)) - kept == 1
