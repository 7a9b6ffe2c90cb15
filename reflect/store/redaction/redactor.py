"""Redacts JSON and a YAML header one string at a time, so that they still parse afterwards."""

import json
import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

from reflect.store.redaction.secrets.tokens import Span

REDACTED = "[redacted]"
PRIVATE = "[private]"

_HEADER = r"(\ufeff?\s*---[ \t]*\r?\n)(.*?\n)(?=---[ \t]*(?:\r?\n|\Z))"
_JSON_SCALAR = r'("(?:[^"\\]++|\\.)*+"|-?\d[\d.eE+-]*+)(\s*+:\s*+)?'


class Redactor(NamedTuple):
    """One set of rules, applied to text of any structure."""

    without_private: Callable[[str], str]
    find_secrets: Callable[[str], Iterable[Span]]
    is_secret_field: Callable[[str, str], bool]
    mark: Callable[[str], str] = lambda _secret: REDACTED
    """What a secret becomes."""

    def text(self, text: str) -> str:
        """Prose, JSON, JSON lines, or prose under a YAML header."""
        opening = text[:64].lstrip("\ufeff \t\r\n")
        if opening.startswith("---") and (header := re.match(_HEADER, text, re.DOTALL)):
            return header[1] + self._yaml(header[2]) + self._prose(text[header.end() :])
        if opening.startswith(("{", "[")):
            if _is_json(text):
                return self._json(text)
            lines = text.split("\n")
            if _is_json(lines[0]) and all(line.lstrip("\ufeff \t\r")[:1] in ("{", "") for line in lines):
                return "\n".join(self._json(line) if _is_json(line) else self._prose(line) for line in lines)
        return self._prose(text)

    def field(self, name: str, value: object) -> object:
        """A string, or nested mappings and lists of them, that stands under this key."""
        if isinstance(value, str):
            return self._string(name, value)
        if isinstance(value, dict):
            return {self.field("", key): self.field(str(key), item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.field(name, item) for item in value]
        if isinstance(value, tuple):
            items = [self.field(name, item) for item in value]
            return getattr(value, "_make", tuple)(items)
        return value

    def _string(self, name: str, value: str) -> str:
        if self.is_secret_field(name, value):
            return self.mark(value)
        if name.lower().endswith("authorization"):
            return self._prose(f"authorization: {value}").removeprefix("authorization: ")
        if name.lower() in ("cookie", "set-cookie"):
            return self._prose(f"cookie: {value}").removeprefix("cookie: ")
        return self.text(value)

    def _prose(self, text: str) -> str:
        # A replacement can bring a name and a value within reach of each other, so look again until nothing changes.
        for _ in range(4):
            before, text = text, self.without_private(text)
            pieces, position = [], 0
            for start, end in _merged(self.find_secrets(text)):
                pieces += [text[position:start], self.mark(text[start:end])]
                position = end
            text = "".join(pieces) + text[position:]
            if text == before:
                break
        return text

    def _json(self, text: str) -> str:
        name, value_start = "", -1

        def replace(scalar: re.Match[str]) -> str:
            nonlocal name, value_start
            value = json.loads(scalar[1]) if "\\" in scalar[1] else scalar[1].strip('"')
            clean = self._string(name if scalar.start() == value_start else "", value)
            if scalar[2]:
                name, value_start = value, scalar.end()
            return (
                scalar[0] if clean == value else json.dumps(clean, ensure_ascii=scalar[1].isascii()) + (scalar[2] or "")
            )

        return re.sub(_JSON_SCALAR, replace, text)

    def _yaml(self, header: str) -> str:
        """A changed value is quoted: a bare `[redacted]` would start a list."""
        as_prose = self._prose(header)
        # Escapes and folded lines can hide a secret from a plain reading.
        if as_prose == header and not re.search(r"\\|''|\n[ \t]", header):
            return header
        import yaml

        try:
            tokens = list(yaml.scan(header))
        except yaml.YAMLError:
            return as_prose
        pieces, position, name = [], 0, ""
        for previous, token in pairwise(tokens):
            if not isinstance(token, yaml.ScalarToken):
                continue
            start, end = token.start_mark.index, token.end_mark.index
            written = header[start:end].rstrip()
            clean = self._string(name if isinstance(previous, yaml.ValueToken) else "", token.value)
            name = token.value
            pieces.append(self._prose(header[position:start]))
            pieces.append(written if clean == token.value else json.dumps(clean, ensure_ascii=False))
            position = start + len(written)
        return "".join(pieces) + self._prose(header[position:])


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _is_json(text: str) -> bool:
    try:
        json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True
