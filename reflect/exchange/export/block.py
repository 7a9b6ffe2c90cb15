"""The managed block in an instruction file. Pure: bytes in, bytes out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from textwrap import dedent, indent

from reflect.errors import Conflict, InvalidInput
from reflect.hosts.rule_files.generated import EXPORTED_BLOCK
from reflect.model.note import Note, digest
from reflect.text.decoding import decode_any, searchable_text
from reflect.text.inert import inert
from reflect.text.markdown import mask_fences
from reflect.text.strings import one_line

_BEGIN = "<!-- reflect:begin (written by `reflect export`; to change a rule, edit its pattern) -->"
_FENCED = re.compile(r"(?ms)(^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?^[ \t]*\2[`~]*)[ \t]*$")
_ENTRY_START = re.compile(r"(?m)^(?=[-*+] )")
_MARKER = re.compile(r"(?m)^<!-- reflect:(?:begin|end)\b")


def entry_for(pattern: Note) -> str:
    """A pattern as one list item, whole. Its prose goes on one line, and its code stays code."""
    first, *rest = _FENCED.split(pattern.text)
    parts = []
    for code, _, prose in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        parts += [dedent(code), inert(one_line(prose))]
    below = indent("\n".join(filter(None, parts)), "  ")
    return f"- {inert(replace(pattern, text=first.strip()).lesson)}\n{below}".rstrip()


def entries_in(data: bytes) -> list[str]:
    """The list items of a file's block, each with the lines below it."""
    text = searchable_text(data)
    found = EXPORTED_BLOCK.search(mask_fences(text)) if has_block(data) else None
    return (
        [entry.rstrip() for entry in _ENTRY_START.split(text[found.start("text") : found.end("text")])[1:]]
        if found
        else []
    )


def is_edited(data: bytes) -> bool:
    """Whether the words of a file's block are other than those that were exported."""
    text = decode_any(data)[0]
    found = EXPORTED_BLOCK.search(mask_fences(text))
    return found is not None and found["hash"] != _hash(text[found.start("text") : found.end("text")])


def has_block(data: bytes) -> bool:
    """Whether a file holds either marker, in any encoding."""
    return b"<!-- reflect:" in data.replace(b"\0", b"")


def with_rules(data: bytes, rules: Sequence[str], *, force: bool = False) -> bytes:
    """The file with these entries as its block, or with no block if there are none. No other byte changes."""
    text, encoding = decode_any(data)
    if "\0" in text:
        raise InvalidInput("the file is not text: it holds NUL bytes")
    unfenced = mask_fences(text)  # A fence may show the markers as an example.
    found = EXPORTED_BLOCK.search(unfenced)
    if len(_MARKER.findall(unfenced)) != 2 * bool(found):
        raise Conflict("its reflect:begin and reflect:end lines are not one pair", "Mend or delete them.")
    if not force and is_edited(data):
        raise Conflict("its block was edited by hand", "Move your text out of the block, and use --force.")
    end = "\r\n" if "\r\n" in text else "\n"
    inside = "\n".join(["", "## Lessons from earlier sessions", "", *rules, "", ""]).replace("\n", end)
    inside = inside.encode(encoding.codec, "xmlcharrefreplace").decode(encoding.codec)
    block = f"{_BEGIN}{end}{inside}<!-- reflect:end {_hash(inside)} -->"
    before, after = (text[: found.start()], text[found.end() :]) if found else (text, "")
    if found and rules:
        text = before + block + after
    elif found:
        text = _without_block(before, after, end)
    elif rules:
        text = _with_block(text, block, end)
    return encoding.encode(text)


def _with_block(text: str, block: str, end: str) -> str:
    """After a blank line. A file that had no last line end has none after the block, so it can be put back exactly."""
    if not text:
        return block + end
    return text + end + block + end if text.endswith("\n") else text + end + end + block


def _without_block(before: str, after: str, end: str) -> str:
    """The text around a block, less the line ends that `_with_block` added."""
    if not after:
        return before.removesuffix(end + end)
    return (before.removesuffix(end) if before.endswith(f"\n{end}") else before) + after.removeprefix(end)


def _hash(text: str) -> str:
    """Of the words alone, so that a formatter's work does not count as an edit."""
    return digest(*re.findall("[A-Za-z0-9]+|[^\x00-\x7f]", text), length=8)
