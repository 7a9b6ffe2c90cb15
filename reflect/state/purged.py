"""Recognises text that was purged, without keeping it, so that a transcript that is read again cannot bring it back."""

import json
import os

from reflect.store.sha import text_hash


class Purged:
    """The length, the first two characters and a salted hash of each purged text."""

    def __init__(self, stored: str | None) -> None:
        self._marks: list[tuple[str, int, str, str]] = json.loads(stored or "[]")

    def with_text(self, text: str) -> str:
        """The stored form, with one more text. Its first two characters are kept, to know where to look."""
        salt, text = os.urandom(8).hex(), text.casefold()
        return json.dumps([*self._marks, (text[:2], len(text), salt, text_hash(salt + text))])

    def found_in(self, text: str) -> bool:
        for start, length, salt, hashed in self._marks:
            folded, place = text.casefold(), -1
            while (place := folded.find(start, place + 1)) >= 0:
                if text_hash(salt + folded[place : place + length]) == hashed:
                    return True
        return False
