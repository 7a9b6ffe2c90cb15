"""The Agent Skills format, and the lines that `reflect` keeps in a skill: one rule for each pattern."""

import re
from collections.abc import Container, Mapping
from typing import NamedTuple

from reflect.model.note import Note, digest
from reflect.text.markdown import sections
from reflect.text.strings import one_line, slug

FIELDS = ("name", "description", "license", "compatibility", "allowed-tools")
"""Those that a header may have beside `metadata`, where all of ours go."""
DO, DO_NOT = "## Do", "## Don't"

_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 1024
_OPTIONAL_LIMITS = {"license": 500, "compatibility": 500, "allowed-tools": 2000}

MARKER = r" <!-- (?:(?!<!-- |-->)[^\r\n])+ ([0-9a-f]{4}) -->"
"""Ends a rule's line: its pattern's id, which may hold spaces, and a hash of the rule, which is the one group."""
_MARKER_AT_END = re.compile(rf"(?m){MARKER}(?=\r?$)")


class Rule(NamedTuple):
    """A line of a skill that was made from a pattern."""

    pattern: str
    edited: bool
    """Somebody has reworded it since."""


def rule_line(text: str, pattern: str) -> str:
    """A list item with its marker."""
    return f"- {text} <!-- {pattern} {digest(f'- {text}', length=4)} -->"


def rule_in(line: str) -> Rule | None:
    """None for a line that has no marker."""
    marker = _MARKER_AT_END.search(line)
    if not marker or not line.startswith("- "):
        return None
    pattern = line[marker.start() + len(" <!-- ") : marker.start(1) - 1]
    return Rule(pattern, edited=marker[1] != digest(line[: marker.start()], length=4))


def without_rules(body: str, patterns: Container[str]) -> str:
    """Without the lines of these patterns, edited or not. Every other line keeps its ending."""
    kept = []
    for line in re.split(r"(?<=\n)", body):
        rule = rule_in(line)
        if not rule or rule.pattern not in patterns:
            kept.append(line)
    return "".join(kept)


def without_markers(body: str) -> str:
    """For a copy that goes where the patterns do not."""
    return _MARKER_AT_END.sub("", body)


def with_line(body: str, heading: str, line: str) -> str:
    """The body with one more line at the end of that heading's section, which is added if it is missing."""
    lines = body.rstrip().split("\n")
    section = next((each for each in sections(body) if each.headings and lines[each.line - 1] == heading), None)
    if section is None:
        lines += ["", heading, "", line]
    elif section.blocks:
        lines.insert(section.blocks[-1].last_line, line)
    else:
        lines[section.line : section.line] = ["", line]
    return "\n".join(lines)


def metadata_value(value: object) -> str:
    """The format allows only strings in `metadata`."""
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(value) if isinstance(value, list | tuple) else str(value)


def note_fields(header: Mapping[str, object]) -> dict[str, object]:
    """A skill's header as the fields of a note: those in `metadata` stand beside the format's own."""
    fields = {name: header[name] for name in FIELDS if name in header}
    metadata = header.get("metadata")
    return fields | metadata if isinstance(metadata, dict) else fields


def skill_name(skill: Note) -> str:
    """Its folder's name, in the form that the format allows."""
    return slug(skill.path.split("/")[1], _LONGEST_NAME) or f"skill-{skill.hash[:8]}"


def exported_header(skill: Note) -> dict[str, object]:
    """The header of a copy for a host, within the format's limits."""
    description = str(skill.extra.get("description") or skill.title)
    header: dict[str, object] = {"name": skill_name(skill), "description": one_line(description, _LONGEST_DESCRIPTION)}
    for name, limit in _OPTIONAL_LIMITS.items():
        if value := skill.extra.get(name):
            header[name] = one_line(str(value), limit)
    return header | {"metadata": {"reflect-id": skill.id}}
