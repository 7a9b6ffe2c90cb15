"""The ids of new notes: a letter for the kind, the note's first words, and a short hash."""

from collections.abc import Iterator
from itertools import count

from reflect.model.note import digest
from reflect.text.strings import slug


def worded_id(letter: str, words: str, fallback: str, *seed: str) -> str:
    """Such as `p-use-uv-not-pip-81d0`. `fallback` stands in for words that leave no slug, and `seed` is hashed."""
    return f"{letter}-{slug(words, 32) or fallback}-{digest(*seed, length=4)}"


def worded_ids(letter: str, words: str, fallback: str, *seed: str) -> Iterator[str]:
    """An endless series of such ids, for the caller to take the first that is free."""
    for number in count():
        yield worded_id(letter, words, fallback, *seed, str(number))
