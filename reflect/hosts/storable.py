"""Text from a host, made fit to keep. Every hook imports this: keep it light."""

import re


def storable(text: str) -> str:
    """Without NULs and lone surrogates, which UTF-8 files and SQLite cannot hold."""
    text = text.replace("\0", "")
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)
