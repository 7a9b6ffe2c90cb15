"""Shortens long text without hiding a secret from the redaction that follows."""

import re

from reflect.hosts.storable import storable
from reflect.store.redaction.redact import without_private

GAP = "\n[…]\n"
_KEY_BLOCK = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]+-----|\Z)", re.DOTALL)
# Chinese and Japanese have no spaces, but none of their characters is part of a token either.
_BREAK = r"[\s\u3000-\u9fff\uff00-\uffef]"
_UP_TO_LAST_BREAK = re.compile(f".*{_BREAK}", re.DOTALL)
_NEXT_BREAK = re.compile(_BREAK)
_NAMES_A_SECRET = re.compile(r"pass|pw|secret|token|key|bearer|basic|auth|cred|cookie|log ?in|user|-u$", re.IGNORECASE)


def cut(text: str, limit: int) -> str:
    """The text, or about `limit` characters of it: whole words from its start and its end."""
    if len(text) > limit:
        # These are only recognisable by their opening line, which may be about to go.
        text = _KEY_BLOCK.sub("[private key]", without_private(text))
    if len(text) > limit:
        text = f"{_head(text, limit // 2)}{GAP}{_tail(text, limit // 2)}"
    return storable(text)


def _head(text: str, size: int) -> str:
    words = _UP_TO_LAST_BREAK.match(text, 0, size + 1)
    return words[0].rstrip() if words else ""


def _tail(text: str, size: int) -> str:
    gap = _NEXT_BREAK.search(text, len(text) - size - 1)
    # A value is known for a secret by the name before it, so the tail must not start between the two.
    while gap and _NAMES_A_SECRET.search(text, max(0, gap.start() - 60), gap.start()):
        gap = _NEXT_BREAK.search(text, gap.end())
    return text[gap.start() :].lstrip() if gap else ""
