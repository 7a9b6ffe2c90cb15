"""A note for each rule of a Markdown file, with the headings that govern it in its text. Pure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import dedent

from reflect.exchange.importing.item import DAY, Item, dated, led_by
from reflect.hosts.rule_files.meaning import gives_an_order, meaning_of
from reflect.hosts.rule_files.rules import TAG_LINE, Rule, rules_in, title_of
from reflect.text.strings import one_line

_BULLET = re.compile(r"[ \t]*(?:[-*+•]|\d+[.)])[ \t]+(?:\[[ x]\] )?")
_NUMBERED = re.compile(r"[ \t]*\d+[.)]")
_ADDED_BY_GEMINI = "added memories"
_TITLE_SAYS_NOTHING = re.compile(
    r"(?i)claude|agents|gemini|hermes|memory|user|copilot-instructions|corrections|patterns|discoveries|learnings"
    r"|lessons|errors|"
)
_LONGEST_LIST = 1200


def statements(markdown: str, file_name: str, rules: Iterable[Rule] | None = None) -> Iterator[Item]:
    """Of the whole text, or of these rules of it."""
    lines = TAG_LINE.sub("", markdown).split("\n")
    found = rules_in(markdown) if rules is None else list(rules)
    title = title_of(markdown) if _TITLE_SAYS_NOTHING.fullmatch(file_name.partition(".")[0]) else None
    governing = {rule.headings[-1] for rule in found if rule.headings}
    for rule in found:
        if rule.kind != "heading" or rule.words not in governing:  # Or else it stands in the notes below it.
            yield from _items(rule, lines, title)


def _items(rule: Rule, lines: Sequence[str], title: str | None) -> Iterator[Item]:
    written = dedent("\n".join(lines[rule.line - 1 : rule.last_line])).strip()
    if len(written) > _LONGEST_LIST and _is_a_list_of_rules(rule, lines):
        yield from (item for step in rule.steps for item in _items(step, lines, title))
        return
    bullet = _BULLET.match(written) if rule.words else None
    start = bullet.end() if bullet else 0
    bare = rule.words if rule.kind == "heading" else written[start:]
    nearest = rule.headings[-1] if rule.headings else ""
    topic = [one_line(nearest, 60)] if len(rule.headings) > 1 and not DAY.search(nearest) else None
    headings = [without_day(heading) for heading in rule.headings if _governs(heading, rule, title)]
    lead = " > ".join(filter(None, [*headings, *(label.replace("**", "").rstrip(": ") for label in rule.labels)]))
    fields = {"tags": topic, **dated(nearest, bare[:16])}
    yield Item(led_by(lead, bare), rule.line, fields, _ADDED_BY_GEMINI in nearest.lower(), bare)


def _is_a_list_of_rules(rule: Rule, lines: Sequence[str]) -> bool:
    """Bullets under a label, which can stand apart. Numbered steps, tables and code cannot."""
    are_bullets = all(step.kind in ("prose", "group") and _BULLET.match(lines[step.line - 1]) for step in rule.steps)
    is_all = bool(rule.steps) and rule.steps[-1].last_line == rule.last_line
    return is_all and are_bullets and not any(_NUMBERED.match(lines[step.line - 1]) for step in rule.steps)


def _governs(heading: str, rule: Rule, title: str | None) -> bool:
    """The title of a file such as CLAUDE.md only names the project, unless it reads "Never" or the like."""
    if heading != title:
        return _ADDED_BY_GEMINI not in heading.lower()
    return gives_an_order(heading) or any(meaning_of(each).governor == heading for each in rule.statements())


def without_day(heading: str) -> str:
    return re.sub(rf"^\W*{DAY.pattern}[\s\]):|–—-]*", "", heading)
