"""Takes secrets and private passages out of text, and leaves the sentence around them."""

from collections.abc import Callable, Iterator
from typing import TypeVar, cast

from reflect.store.redaction.private_passages import find_private
from reflect.store.redaction.redactor import PRIVATE, REDACTED, Redactor
from reflect.store.redaction.secrets.places import find_in_places
from reflect.store.redaction.secrets.random_keys import find_random_keys
from reflect.store.redaction.secrets.tokens import Span, find_tokens
from reflect.store.redaction.secrets.values import find_values, is_secret_field

__all__ = [
    "PRIVATE",
    "REDACTED",
    "hides_something",
    "redact",
    "redact_fields",
    "replace_secrets",
    "secrets_in",
    "without_private",
]

T = TypeVar("T")

_SHORTEST_KEY = 20


def redact(text: str) -> str:
    """`text` with each secret as `[redacted]` and each `<private>` passage as `[private]`."""
    return _RULES.text(text)


def redact_fields(value: T) -> T:
    """A copy of nested mappings and lists with each string redacted, also where only its key gives it away."""
    return cast(T, _RULES.field("", value))


def replace_secrets(text: str, mark: Callable[[str], str]) -> str:
    """`text` with `mark(secret)` for each secret, also inside private passages, which stay."""
    return _RULES._replace(without_private=str, mark=mark).text(text)


def secrets_in(text: str) -> set[str]:
    """The secrets themselves."""
    found: set[str] = set()

    def collect(secret: str) -> str:
        found.add(secret)
        return REDACTED

    replace_secrets(text, collect)
    return found


def without_private(text: str) -> str:
    """`text` with each private passage as `[private]`. It warns when an unclosed tag takes the rest along."""
    pieces, position = [], 0
    for passage in find_private(text):
        pieces += [text[position : passage.start], PRIVATE]
        position = passage.end
        if not passage.closed:
            _warn_of_unclosed_tag()
    return "".join(pieces) + text[position:]


def _warn_of_unclosed_tag() -> None:
    import logging

    logging.getLogger("reflect").warning(
        "an unclosed <private> hid the rest of a text: close it with </private>, or put it in backticks to keep it"
    )


def _find_secrets(text: str) -> Iterator[Span]:
    if len(text) < _SHORTEST_KEY and text.isascii() and text.isalnum():  # Most fields are one such word.
        return
    ascii_text = text.encode("ascii", "replace")
    for find in (find_tokens, find_random_keys, find_values, find_in_places):
        yield from find(text, ascii_text)


_RULES = Redactor(without_private, _find_secrets, is_secret_field)


def hides_something(text: str) -> bool:
    """Whether a secret or a private passage has been taken out of this text. An agent that read it may repeat it."""
    return PRIVATE in text or REDACTED in text
