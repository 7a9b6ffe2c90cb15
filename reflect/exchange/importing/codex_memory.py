"""Codex's memory, which files each group of tasks under the folder that it was learned in. Pure."""

import re
from collections.abc import Iterator
from pathlib import Path

from reflect.exchange.importing.item import Item
from reflect.exchange.importing.statements import statements
from reflect.hosts.rule_files.rules import Rule, rules_of
from reflect.model.problem import Problem
from reflect.text.markdown import sections

_GROUP = "Task Group:"
_BOOKKEEPING = re.compile(r"(?i)Task \d+\b|keywords$|rollout_summary_files$|what's in memory$")
_FOLDERS = re.compile(r"(?m)^applies_to:.*?\bcwd=([^;\n]*)")
_TASK_MARKS = re.compile(r"(?: *\[Task [\d, ]+\])+")


def is_codex_memory(path: Path, markdown: str) -> bool:
    return path.name == "memory_summary.md" or f"\n# {_GROUP}" in f"\n{markdown}"


def codex_memories(markdown: str) -> Iterator[Item | Problem]:
    """A group that names no folder that can be read is left out, since it is not for every project."""
    folders: list[str] | None = None
    folders_of: dict[int, list[str] | None] = {}
    rules: list[Rule] = []
    for section in sections(markdown):
        top, *below = section.headings or ("",)
        if top.startswith(_GROUP) and not below:
            if not (folders := _folders_in(section.text)):
                yield Problem("", section.line, "left out: this group of memories names no folder", "warning")
        elif not any(map(_BOOKKEEPING.match, section.headings)):
            headings = (top.removeprefix(_GROUP).strip(), *below) if top else ()
            rules += [rule._replace(headings=headings) for rule in rules_of(section)]
            lines = (line for block in section.blocks for line in range(block.line, block.last_line + 1))
            folders_of |= dict.fromkeys(lines, folders if top.startswith(_GROUP) else None)
    for item in statements(markdown, "MEMORY.md", rules):
        own = folders_of[item.line]
        text = _TASK_MARKS.sub("", item.text)
        yield from [item] if own is None else (item._replace(text=text, folder=folder) for folder in own)


def _folders_in(text: str) -> list[str]:
    named = (name.strip(" `") for found in _FOLDERS.findall(text) for name in re.split(r",| and | or ", found))
    return [name for name in named if re.match(r"[/~]|[A-Za-z]:[\\/]", name)]
