"""What `purge --secrets` removes: every secret that redaction finds in the files or the history."""

import re
from collections.abc import Iterator, Sequence

from reflect.purge.bookkeeping import Form
from reflect.purge.stored_secrets import Stored
from reflect.purge.words import MARK, Words
from reflect.store.redaction.redact import replace_secrets
from reflect.store.redaction.secrets.looks import is_random, looks_like_password
from reflect.text.strings import slug

_NAME = r"(?<![a-z0-9-])([a-z0-9-]+)(-[0-9a-f]{4}(?:[0-9a-f]{4})?)(?![a-z0-9-])"
"""An id or a file's name: a note's first words, and a hash."""


class SecretWords(Words):
    """A secret that could be nothing else goes wherever it stands. `postgres` goes only where it is the password."""

    def __init__(self, stored: Sequence[Stored]) -> None:
        self.secrets = frozenset(secret for each in stored for secret in each.secrets)
        self._new_names = dict(_new_names(stored))
        super().__init__(filter(_is_unmistakable, self.secrets), whole_words=False)

    def found_in(self, text: str, form: Form = "text") -> bool:
        return self.scrub(text, form) != text

    def scrub(self, text: str, form: Form = "text") -> str:
        # In JSON or YAML, a secret may be escaped.
        if "\\" in text or "''" in text or any(secret in text for secret in self.secrets):
            text = replace_secrets(text, lambda secret: MARK if secret in self.secrets else secret)
        text = re.sub(_NAME, lambda name: self._new_names.get(name[0], name[0]), text)
        return super().scrub(text, form)


def _is_unmistakable(secret: str) -> bool:
    return len(secret) >= 24 or is_random(secret, 12) or (len(secret) >= 7 and looks_like_password(secret))


def _new_names(stored: Sequence[Stored]) -> Iterator[tuple[str, str]]:
    """The names that were made of a secret in their own file, or of its first words, each with what it becomes."""
    held: dict[tuple[str, str], set[str]] = {}
    for each in stored:
        for name in re.findall(_NAME, each.place.path or ""):
            held.setdefault(name, set()).update(filter(None, map(slug, each.secrets)))
    for (words, ending), secrets in held.items():
        clean = words
        for secret in sorted(secrets):
            starts = [f"{secret[: gap.start()]}$" for gap in re.finditer("-", secret)]
            clean = re.sub(rf"(?<=-)(?:{'|'.join([rf'{secret}(?=-|$)', *starts])})", MARK.lower(), clean)
        yield words + ending, clean + ending
