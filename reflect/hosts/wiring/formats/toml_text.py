"""TOML, where the entry to edit is a table."""

import re
import tomllib
from typing import Any

import tomlkit

from reflect.hosts.wiring.formats import Edit, newline_of, value_at


def parse(text: str) -> Any:
    return tomllib.loads(text)


def rewrite(text: str, edit: Edit) -> str:
    by_lines = _rewrite_lines(text, edit)
    try:
        if parse(by_lines) == edit.result:
            return by_lines
    except tomllib.TOMLDecodeError:
        pass  # The parent is an inline table, which no header may extend.
    document = tomlkit.parse(text)
    parent = value_at(document, edit.keys[:-1])
    if edit.value is None:
        del parent[edit.keys[-1]]
    else:
        parent[edit.keys[-1]] = edit.value
    return tomlkit.dumps(document)


def _rewrite_lines(text: str, edit: Edit) -> str:
    """Preferred to tomlkit, which takes the comment above the next table for part of the one that it removes."""
    name = r"\s*\.\s*".join(rf"""["']?{re.escape(str(key))}["']?""" for key in edit.keys)
    body = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#\[].*\n?)*"
    text = re.sub(rf"(?m)(?:^\r?\n)?^[ \t]*\[\s*{name}\s*[\].].*\n?{body}", "", text)
    if edit.value is None:
        return text
    table = edit.value
    for key in reversed(edit.keys):
        table = {key: table}
    gap = ""
    if text:
        gap = "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + tomlkit.dumps(table)).replace("\n", newline_of(text))
