"""The wrapper that marks text for an agent as recalled data. Learning strips it, so nothing in it is learned again."""

import re

from reflect.text.strings import printable

# The start of our own tag, or of one that hosts put around it, however it is spelt or escaped.
_TAG = (
    r"(?i)(?:[<＜]|&(?:amp;)*(?:lt|#0*60|#x0*3c);)(?=[\W_]{0,20}(?:reflect|hook|system|memory)[\W_]{0,5}"
    r"(?:memory|context|reminder)|[\s/]*reflect-memory)"
)


def inert(text: str) -> str:
    """Text that can neither close a wrapper nor open one."""
    text = printable(text)  # First, because dropping a colour code afterwards could join the halves of a tag.
    return re.sub(_TAG, "‹", text) if re.search("[<＜&]", text) else text


def wrapped(text: str, source: str = "") -> str:
    """`source` says which part of reflect speaks, where that is not recall."""
    attribute = f' source="{source}"' if source else ""
    return f"<reflect-memory{attribute}>\n{inert(text)}\n</reflect-memory>"
