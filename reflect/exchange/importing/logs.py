"""A note for each entry of a log of learnings, with all of its sub-headings and its date. Pure."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, takewhile

from reflect.exchange.importing.item import DAY, Item, dated
from reflect.exchange.importing.statements import statements, without_day
from reflect.hosts.rule_files.rules import Rule, rules_of
from reflect.text.markdown import Section, sections
from reflect.text.strings import one_line

_FIELD = re.compile(r"(?m)^(?:[-*+] )?\*\*[\w ]{2,24}(?::\*\*|\*\*:)")
_ENTRY_ID = re.compile(r"\[[A-Z]+-[\w-]+\]")
_TITLE_CHARS = 120


def entries(markdown: str, file_name: str) -> Iterator[Item]:
    """A heading starts an entry, unless it only groups a list or names the whole file."""
    found, lines = list(sections(markdown)), markdown.split("\n")
    starts = [*(section.line for section in found), len(lines) + 1]
    listed: list[Rule] = []
    place = 0
    while place < len(found):
        section = found[place]
        below = list(takewhile(partial(_is_above, section), islice(found, place + 1, None)))
        parts = below if _has_parts(section, below, file_name) else []
        if parts or _is_an_entry(section, below, is_alone=len(found) == 1 and not DAY.search(file_name)):
            body = "\n".join(lines[section.line : starts[place + len(parts) + 1] - 1])
            yield _entry(section, parts, body, file_name)
        elif not (below and len(section.headings) == 1) or _is_only_a_list(section):
            listed += rules_of(section)
        place += 1 + len(parts)
    for item in statements(markdown, file_name, listed):
        yield item._replace(fields={**item.fields, **({} if item.fields["occurred_at"] else dated(file_name))})


def _entry(section: Section, parts: Sequence[Section], body: str, file_name: str) -> Item:
    text = re.sub(r"\A[=-]{3,}\n|\n+-{3,}\s*\Z", "", body.rstrip()).strip()
    summaries = (part.text for part in parts if part.headings[-1].lower() == "summary" and part.text)
    title = one_line(next(summaries, ""), _TITLE_CHARS) or without_day(section.headings[-1])
    fields = dated(*section.headings, text[:200], file_name)
    return Item(f"# {title}\n\n{text}" if title else text, section.line, fields)


def _is_above(section: Section, other: Section) -> bool:
    depth = len(section.headings)
    return 0 < depth < len(other.headings) and other.headings[:depth] == section.headings


def _has_parts(section: Section, below: Sequence[Section], file_name: str) -> bool:
    """Its sub-headings, such as "Summary" and "Details", are no entries of their own."""
    if not below or any(_ENTRY_ID.search(each.headings[-1]) or DAY.search(each.headings[-1]) for each in below):
        return False
    if len(section.headings) == 1 and not DAY.search(file_name):
        return bool(_FIELD.search(section.text)) and not any(_FIELD.search(each.text) for each in below)
    return len(section.headings) == 1 or bool(_FIELD.search(section.text) or _ENTRY_ID.search(section.headings[-1]))


def _is_an_entry(section: Section, below: Sequence[Section], *, is_alone: bool) -> bool:
    if not section.headings or not section.blocks or (below and len(section.headings) == 1):
        return False
    return bool(_FIELD.search(section.text)) or not (is_alone or _is_only_a_list(section))


def _is_only_a_list(section: Section) -> bool:
    return all(block.kind in ("item", "rule") for block in section.blocks)
