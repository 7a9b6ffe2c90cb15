"""Finds the hashes, dates and numbers that `reflect` itself wrote. A purged text stands in those only by chance."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from reflect.model import skill
from reflect.store.git import history, purge_marks
from reflect.store.notes.layout import kind_of

Form = Literal["text", "settings", "ledger", "state"]
"""`text` is a note, a name or a message. `state` is a file or a database's value in the local state."""

_CHANCE = 8
"""Characters. A text of this length does not stand in a hash by chance."""
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.Z+-]*"
_OURS = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"(?<![\w-])[cdek]-([0-9a-f]{8,10}(?:-[0-9a-f]{4,8})?)(?![\w-])",  # An id that is all hash.
        r"(?<![\w-])[cekmpt]-[a-z0-9-]+-([0-9a-f]{4}|[0-9a-f]{8})(?![\w-])",  # The hash that ends any other.
        r"^(?:ledger|crew|discoveries|episodes|knowledge)/(?:\S*[-/])?([0-9a-f]{8})\.(?:md|jsonl)$",
        r"^episodes/(\d{4}/\d{4}-\d\d-\d\d)",
        rf'(?:\b(?:\w+_)?at"?: "?|^## )({_TIME})',
        r'(?:(?:^source: \{.*|"source": \{[^{}]*)\bline"?: |^## (?:.* · )?line )(\d+)',
        r'(?:^source: \{.*|"source": \{[^{}]*)\bhash"?: "?([0-9a-f]+)',
        r'"turn": "[^"]*:(\d+)"',  # In the ledger, a session and its line.
        skill.MARKER,  # In a skill, the hash of one rule.
        rf"^((?:{history.TRAILER}|{purge_marks.TRAILER}): [0-9a-f]+\b.*|This reverts commit [0-9a-f]+)",
    )
)
_ANY_HASH = re.compile(r"\b(?:(?=\d*[a-f])[0-9a-f]{12,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")
_SESSION = re.compile(r'(?m)(?:^source: \{.*|"source": \{[^{}]*)\bsession"?: "?([0-9a-f-]{8,})')
_MACHINE_VALUE = re.compile(rf"[0-9a-f][0-9a-f-]{{7,}}(?::\d+)?|{_TIME}")
_JSON_SCALAR = re.compile(r'"(?P<string>(?:[^"\\]++|\\.)*+)"(?P<colon>\s*:)?|(?P<number>-?\d[\d.eE+-]*)')
_SETTING = re.compile(r"(?m)^[ \t]*[\w.]+[ \t]*=[ \t]*([\d._]+)")


class Span(NamedTuple):
    """Where bookkeeping stands. A match within it is left alone, unless it is `too_long` to be there by chance."""

    start: int
    end: int
    too_long: float = float("inf")

    def covers(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end and end - start < self.too_long


def form_of(path: str) -> Form:
    """For a file of the knowledge base."""
    if kind_of(path) == "ledger":
        return "ledger"
    return "settings" if path == "reflect.toml" else "text"


def spans(line: str, form: Form) -> Iterator[Span]:
    """The bookkeeping in one line."""
    for pattern in _OURS:
        yield from (Span(*found.span(1)) for found in pattern.finditer(line))
    yield from (Span(*found.span(), _CHANCE) for found in _ANY_HASH.finditer(line))
    yield from (Span(*found.span(1), len(found[1])) for found in _SESSION.finditer(line))
    if form == "settings":
        yield from (Span(*found.span(1)) for found in _SETTING.finditer(line))
    if form == "state" and _MACHINE_VALUE.fullmatch(line):
        yield Span(0, len(line), len(line))
    if form in ("ledger", "state") and _is_json(line):
        yield from _json_spans(line, form)


def _json_spans(line: str, form: Form) -> Iterator[Span]:
    for scalar in _JSON_SCALAR.finditer(line):
        string = scalar["string"]
        if string is None:
            yield Span(*scalar.span())
        elif _MACHINE_VALUE.fullmatch(string) or (scalar["colon"] and re.fullmatch("[a-z_]+", string)):
            # The state also holds the person's words, and a secret of theirs may look like a hash.
            whole_secret = form == "state" and not scalar["colon"]
            yield Span(*scalar.span("string"), len(string) if whole_secret else float("inf"))


def _is_json(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict | list)
    except (ValueError, RecursionError):
        return False
