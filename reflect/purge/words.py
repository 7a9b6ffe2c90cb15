"""Finds given words in every form that `reflect` writes them in: escaped, quoted, cut short or as part of a name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from reflect.model.kinds import FOLDERS
from reflect.purge import bookkeeping
from reflect.purge.bookkeeping import Form, Span
from reflect.store.resources import schema
from reflect.text.strings import slug

MARK = "PURGED"
"""A bare word, which reads as text wherever it lands in YAML, JSON or a regular expression."""
SHORTEST = 4
_GAP = r"(?:\s|\\+[nrt]|(?<=\n)>|(?<=\\n)>)+"
_SHORTEST_START = 8
_LONGEST_NAME = 80
_SYNTAX = ("true", "false", "null", "format", "reflect-change", "merge=union", "filter=git-crypt")
_FILE_NAMES = ("ledger", ".jsonl", "skill.md", "reflect.toml", ".gitignore", ".gitattributes")


class Words:
    """Some phrases, in any letter case. With `whole_words`, not where they are part of a longer word."""

    def __init__(self, phrases: Iterable[str], *, whole_words: bool) -> None:
        patterns = []
        for phrase in sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase)):
            text = _or_its_start([*map(_character, " ".join(phrase.split()))], r"(?=…|\\+u2026)")
            patterns.append(rf"(?:(?<![a-z0-9])|(?<=\\[nrt])){text}(?![a-z0-9])" if whole_words else text)
            if len(name := slug(phrase, _LONGEST_NAME)) >= max(_SHORTEST_START, len(phrase[:_LONGEST_NAME]) // 2):
                named = _or_its_start(name, r"(?=-[0-9a-f]{4}(?:[0-9a-f]{4})?\b)")
                patterns.append(rf"(?:(?<=[-/]){named}|\b{named}(?=-|\.md))(?![a-z0-9])")
        self._pattern = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)

    def found_in(self, text: str, form: Form = "text") -> bool:
        return any(self._matches(text, form))

    def scrub(self, text: str, form: Form = "text") -> str:
        """The text with `PURGED` in their place."""
        pieces, position = [], 0
        for found in self._matches(text, form):
            pieces += [text[position : found.start()], _mark(found)]
            position = found.end()
        return "".join(pieces) + text[position:]

    def _matches(self, text: str, form: Form) -> Iterator[re.Match[str]]:
        """Without those that lie within our own hashes, dates and numbers."""
        spans: dict[int, list[Span]] = {}
        for found in self._pattern.finditer(text):
            line_start = text.rfind("\n", 0, found.start()) + 1
            if line_start not in spans:
                line_end = text.find("\n", line_start)
                line = text[line_start : None if line_end < 0 else line_end].rstrip()
                spans[line_start] = list(bookkeeping.spans(line, form))
            if not any(span.covers(found.start() - line_start, found.end() - line_start) for span in spans[line_start]):
                yield found


def _mark(found: re.Match[str]) -> str:
    """In lower case within a name, as ids and skills' names must be."""
    before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() : found.end() + 1]
    return MARK.lower() if before in ("-", "/") or after in ("-", "/") else MARK


def _or_its_start(characters: Sequence[str], cut: str) -> str:
    """All the characters, or the first of them where `cut` shows that the rest was dropped."""
    return "".join([*characters[:_SHORTEST_START], *(f"(?:{each}|{cut})" for each in characters[_SHORTEST_START:])])


def _character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    if character == " ":
        return _GAP
    units = character.encode("utf-16-be", "surrogatepass").hex()
    coded = "".join(rf"\\+u{units[start : start + 4]}" for start in range(0, len(units), 4))
    # JSON inside JSON escapes twice.
    plain = {"\\": r"\\\\\\\\|\\\\|\\", '"': r'\\{0,3}"', "/": r"\\?/", "'": "''?"}.get(character, re.escape(character))
    return f"(?:{coded}|{plain})"


@cache
def _vocabulary() -> frozenset[str]:
    def names(part: object) -> Iterable[str]:
        if isinstance(part, dict):
            yield from (*part.get("properties", ()), *part.get("enum", ()), *part.get("examples", ()))
            yield from (name for inner in part.get("properties", {}).values() for name in names(inner))

    found = (name for kind in ("note", "ledger", "skill") for name in names(schema(kind)))
    return frozenset({*found, *FOLDERS.values(), *_SYNTAX, *_FILE_NAMES, MARK.lower()})


def reserved_word(phrase: str) -> str | None:
    """A word of the files' own structure that is spelled with this phrase, and that removing it would break."""
    return min((word for word in _vocabulary() if phrase.lower() in word), key=lambda w: (len(w), w), default=None)
