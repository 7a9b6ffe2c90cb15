"""Tells what a tool wrote into a rule file from what people did. Pure."""

import re
from typing import NamedTuple

from reflect.text.markdown import mask_fences

EXPORTED_BLOCK = re.compile(
    r"(?m)^<!-- reflect:begin\b[^\r\n]*-->[ \t]*\r?\n(?P<text>(?:(?!<!-- reflect:begin\b).*\n)*?)"
    r"<!-- reflect:end ?(?P<hash>\w*) -->"
)
"""What `reflect export` wrote."""
_TOOLS_TAG = re.compile(
    r"(?m)^<(claude-mem-context|laravel-boost-guidelines|skills_system)\b[^>\n]*>.*\n(?:(?!<\1\b).*\n)*?</\1>"
)
_MARKER = re.compile(r"(?m)^[ \t]*<!--(?P<words>[^\n]{1,200}?)-->[ \t]*$")
_EDGE = re.compile(r"(?i)(?<![a-z])(?:(?P<opens>begin|start)|end)(?![a-z])")
_KEPT_FOR_PEOPLE = re.compile(r"(?i)manual|custom|user|local")
_GENERATED_FILE = re.compile(
    r"(?im)^\W*(?:this file (?:is|was) )?(?:auto(?:matically)?[- ]?)?generated (?:file )?(?:by|from|with)\s+(.{2,60}?)"
    r"(?:[.,;]\s|\s[-–—(]|\s*-->|\.?$)"
)
_WARNS_OFF = re.compile(r"(?i)<!--[^>]*generated|do not (?:edit|modify)|overwritten")
_HEAD_LINES = 8


class GeneratedBlock(NamedTuple):
    """Lines between a tool's markers."""

    name: str
    line: int
    last_line: int


def generated_blocks(markdown: str) -> list[GeneratedBlock]:
    """Other tools' blocks and ours, which is named `reflect`. Markers that a code fence shows do not count."""
    if "<" not in markdown:
        return []
    text = mask_fences(markdown)
    spans = [("reflect", *found.span()) for found in EXPORTED_BLOCK.finditer(text)]
    spans += [(found[1], *found.span()) for found in _TOOLS_TAG.finditer(text)]
    opened: dict[str, int] = {}
    for marker in _MARKER.finditer(text):
        if not (edge := _EDGE.search(marker["words"])) or _KEPT_FOR_PEOPLE.search(marker["words"]):
            continue
        name = next(iter(re.findall(r"\w[\w.-]*\w", _EDGE.sub(" ", marker["words"]))), "")
        if edge["opens"]:
            opened[name] = marker.start()
        elif name in opened and name != "reflect":
            spans.append((name or "a tool", opened.pop(name), marker.end()))
    return [
        GeneratedBlock(name, text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 1) for name, start, end in spans
    ]


def without_blocks(markdown: str, blocks: list[GeneratedBlock]) -> str:
    """With blank lines in their place, so that other lines keep their numbers."""
    lines = markdown.split("\n")
    for block in blocks:
        lines[block.line - 1 : block.last_line] = [""] * (block.last_line - block.line + 1)
    return "\n".join(lines)


def generator_of(markdown: str) -> str | None:
    """The tool or the source that the file's first lines say it is made by, as a whole."""
    head = "\n".join(without_blocks(markdown, generated_blocks(markdown)).split("\n")[:_HEAD_LINES])
    found = _GENERATED_FILE.search(head)
    return found[1] if found and _WARNS_OFF.search(head) else None
