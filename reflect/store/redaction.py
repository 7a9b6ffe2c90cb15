"""Takes secrets and private passages out of text, and leaves the sentence around them.

JSON and a YAML header are redacted one string at a time, so that they still parse afterwards.
"""

import json
import re
from itertools import pairwise
from typing import TypeVar, cast

from reflect.store.secret_tokens import find_tokens
from reflect.store.secret_values import find_values, is_secret_field

T = TypeVar("T")

REDACTED = "[redacted]"
PRIVATE = "[private]"

_HEADER = r"(\ufeff?\s*---[ \t]*\r?\n)(.*?\n)(?=---[ \t]*(?:\r?\n|\Z))"
_JSON_SCALAR = r'("(?:[^"\\]++|\\.)*+"|-?\d[\d.eE+-]*+)(\s*+:\s*+)?'


def redact(text: str) -> str:
    """`text` with each secret as `[redacted]` and each `<private>` passage as `[private]`."""
    opening = text[:64].lstrip("\ufeff \t\r\n")
    if opening.startswith("---") and (header := re.match(_HEADER, text, re.DOTALL)):
        return header[1] + _redact_yaml(header[2]) + _redact_prose(text[header.end() :])
    if opening.startswith(("{", "[")):
        if _is_json(text):
            return _redact_json(text)
        lines = text.split("\n")
        if _is_json(lines[0]) and all(line.lstrip("\ufeff \t\r")[:1] in ("{", "") for line in lines):
            return "\n".join(_redact_json(line) if _is_json(line) else _redact_prose(line) for line in lines)
    return _redact_prose(text)


def redact_fields(value: T) -> T:
    """A copy of nested mappings and lists with each string redacted, also where only its key gives it away."""
    return cast(T, _redact_field("", value))


def _redact_field(name: str, value: object) -> object:
    if isinstance(value, str):
        return _redact_string(name, value)
    if isinstance(value, dict):
        return {_redact_field("", key): _redact_field(str(key), item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redact_field(name, item) for item in value]
    if isinstance(value, tuple):
        items = [_redact_field(name, item) for item in value]
        return getattr(value, "_make", tuple)(items)
    return value


def _redact_string(name: str, value: str) -> str:
    if is_secret_field(name, value):
        return REDACTED
    if name.lower().endswith("authorization"):
        return _redact_prose(f"authorization: {value}").removeprefix("authorization: ")
    return redact(value)


def _redact_prose(text: str) -> str:
    if "<" in text:
        text = _without_private(text)
    # A replacement can bring a name and a value within reach of each other, so look again until nothing changes.
    for _ in range(4):
        ascii_text = text.encode("ascii", "replace")
        spans = sorted([*find_values(text, ascii_text), *find_tokens(text, ascii_text)])
        if not spans:
            break
        pieces, position = [], 0
        for start, end in spans:
            if start >= position:
                pieces += [text[position:start], REDACTED]
            position = max(position, end)
        text = "".join(pieces) + text[position:]
    return text


def _without_private(text: str) -> str:
    pieces, position, depth = [], 0, 0
    for tag in re.finditer(r"(?i)<(/?)private\s{0,8}>", text):
        if not tag[1]:
            if depth == 0:
                pieces += [text[position : tag.start()], PRIVATE]
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    return "".join(pieces) + (text[len(text.rstrip("\r\n")) :] if depth else text[position:])


def _is_json(text: str) -> bool:
    try:
        json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True


def _redact_json(text: str) -> str:
    name, value_start = "", -1

    def replace(scalar: re.Match[str]) -> str:
        nonlocal name, value_start
        value = json.loads(scalar[1]) if "\\" in scalar[1] else scalar[1].strip('"')
        clean = _redact_string(name if scalar.start() == value_start else "", value)
        if scalar[2]:
            name, value_start = value, scalar.end()
        return scalar[0] if clean == value else json.dumps(clean, ensure_ascii=scalar[1].isascii()) + (scalar[2] or "")

    return re.sub(_JSON_SCALAR, replace, text)


def _redact_yaml(header: str) -> str:
    """A changed value is quoted: a bare `[redacted]` would start a list."""
    as_prose = _redact_prose(header)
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
        clean = _redact_string(name if isinstance(previous, yaml.ValueToken) else "", token.value)
        name = token.value
        pieces.append(_redact_prose(header[position:start]))
        pieces.append(written if clean == token.value else json.dumps(clean, ensure_ascii=False))
        position = start + len(written)
    return "".join(pieces) + _redact_prose(header[position:])
