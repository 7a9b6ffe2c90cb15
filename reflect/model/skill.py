"""The Agent Skills format, and what `reflect` keeps in a skill: a line for each pattern, and where it was asked for."""

import re
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from reflect.model.note import HOST_FIELDS, Note, digest
from reflect.text.inert import inert_in_skill
from reflect.text.markdown import Block, blocks, sections
from reflect.text.strings import one_line, slug

FIELDS = ("name", "description", "license", "compatibility", "allowed-tools")
"""Those that a header may have beside `metadata`, where all of ours go."""
EXPORTED_MARK = ".reflect-export.json"
"""In a skill's folder, it tells a copy that `reflect export` wrote."""
STEPS, RULES, DONE = "## Steps", "## Rules", "## Done when"
DO, DO_NOT = "## Do", "## Don't"
"""The headings above the rules in a skill of release 0.1.0."""

_OURS = ("sources", "activity", "called", "written", "judged")
"""What we note in the `metadata` of a skill that we make. None of it goes into a copy."""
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
    if not marker or not line.lstrip().startswith("- "):
        return None
    pattern = line[marker.start() + len(" <!-- ") : marker.start(1) - 1]
    return Rule(pattern, edited=marker[1] != digest(line[: marker.start()].lstrip(), length=4))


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


def steps_in(text: str) -> list[Block]:
    """The items of its numbered lists."""
    return [block for block in blocks(text) if block.kind == "item" and block.source.lstrip()[0].isdigit()]


def with_rule(body: str, line: str, step: Block | None) -> str:
    """The body with one more list item: under that step, or else among its rules, which stand before its end."""
    lines = body.split("\n")
    if step:
        marker = re.match(r"\s*\d+[.)]\s*", step.source)
        lines.insert(step.last_line, " " * len(marker[0] if marker else "1. ") + line)
        return "\n".join(lines)
    if RULES not in lines and DONE in lines:
        lines[lines.index(DONE) : lines.index(DONE)] = [RULES, ""]
    return with_line("\n".join(lines), RULES, line)


def seal_of(skill: Note) -> str:
    """A hash of what it says. `written` holds it as we left it."""
    return digest(str(skill.extra.get("description")), skill.substance, length=8)


def is_as_written(skill: Note) -> bool:
    """Whether it is ours to write again: the person has neither accepted nor edited it."""
    return not skill.accepted and str(skill.extra.get("written")) == seal_of(skill)


def metadata_value(value: object) -> str:
    """The format allows only strings in `metadata`."""
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(value) if isinstance(value, list | tuple) else str(value)


def note_fields(header: Mapping[str, object]) -> dict[str, object]:
    """A skill's header as the fields of a note: those in `metadata` stand beside the format's own.

    A host's fields stay apart, since Claude Code's `context: fork` is not a note's `context`.
    """
    fields = {name: header[name] for name in FIELDS if name in header}
    if of_hosts := {name: value for name, value in header.items() if name not in (*FIELDS, "metadata")}:
        fields[HOST_FIELDS] = of_hosts
    metadata = header.get("metadata")
    return fields | metadata if isinstance(metadata, dict) else fields


def skill_name(skill: Note) -> str:
    """What the person types. That is its folder's name, unless another project's skill had taken that folder."""
    called = skill.extra.get("called") if skill.project else None
    return slug(str(called or skill.path.split("/")[1]), _LONGEST_NAME) or f"skill-{skill.hash[:8]}"


def asks_of(skill: Note) -> list[str]:
    """The requests that its description quotes."""
    return re.findall('[“"]([^“”"]+)[”"]', str(skill.extra.get("description", "")))


def host_fields(skill: Note) -> dict[str, Any]:
    """Those of its header that are not the format's, such as `disable-model-invocation`."""
    fields = skill.extra.get(HOST_FIELDS)
    return dict(fields) if isinstance(fields, dict) else {}


def exported_text(skill: Note) -> str:
    """A pattern's words are text. Whatever else the person put in a skill is as live as they wrote it."""
    lines = []
    for line in skill.text.split("\n"):
        lines.append(inert_in_skill(without_markers(line)) if rule_in(line) else line)
    return without_markers("\n".join(lines))


def exported_header(skill: Note) -> dict[str, object]:
    """The header of a copy for a host, within the format's limits, and with the fields that the person gave it."""
    description = str(skill.extra.get("description") or skill.title)
    header: dict[str, object] = {"name": skill_name(skill), "description": one_line(description, _LONGEST_DESCRIPTION)}
    for name, limit in _OPTIONAL_LIMITS.items():
        if value := skill.extra.get(name):
            header[name] = value if isinstance(value, list) else one_line(str(value), limit)
    own = {name: value for name, value in skill.extra.items() if name not in (*FIELDS, HOST_FIELDS, *_OURS)}
    if skill.author and skill.by == "person":
        own["author"] = skill.author
    return header | host_fields(skill) | {"metadata": own | {"reflect-id": skill.id}}
