"""Finds the rules that a later word overturns: another rule, or something that the person has said since."""

from collections.abc import Iterator, Mapping, Sequence

from reflect.hosts.rule_files.dating import Dating
from reflect.hosts.rule_files.meaning import gives_an_order
from reflect.learn.coverage.assessing import Assessor
from reflect.learn.coverage.matching import RuleIndex, Said, holds_throughout
from reflect.model.dates import format_day
from reflect.model.note import Note
from reflect.reports.audit.findings import AuditedRule, Conflict
from reflect.text.sentences import split_sentences
from reflect.text.strings import one_line

_QUOTE_CHARS = 160


def overturned_by_rules(
    rules: Mapping[str, AuditedRule], index: RuleIndex, dating: Dating
) -> Iterator[tuple[AuditedRule, str]]:
    """The older of each two that hold for the same work, with the reason."""
    seen: set[frozenset[str]] = set()
    for rule in (rule for rule in rules.values() if rule.is_a_rule and rule.rule.kind == "prose"):
        orders = filter(gives_an_order, split_sentences(rule.meaning.text))
        for other in (rules[said.id] for order in orders for said in index.contradicting(order)):
            if (pair := frozenset((rule.id, other.id))) not in seen and _hold_together(rule, other):
                seen.add(pair)
                older, newer = sorted((rule, other), key=lambda each: dating.written(each.file, each.rule))
                yield older, f"{newer.id} says the opposite: {one_line(newer.text, _QUOTE_CHARS)}"


def overturned_by_lessons(
    rules: Mapping[str, AuditedRule], assessor: Assessor, lessons: Sequence[Note]
) -> Iterator[tuple[AuditedRule, str]]:
    for note in lessons:
        for said in assessor.outdates(note):
            lesson = one_line(note.lesson, _QUOTE_CHARS)
            yield rules[said.id], f"on {format_day(note.last_said)} you said the opposite: {lesson}"


def held_back(rules: Mapping[str, AuditedRule], lessons: Sequence[Note]) -> list[Conflict]:
    """Of lessons that come with their coverage."""
    against = ((note, str(line)) for note in lessons if note.coverage for line in note.coverage.contradicted_by[:1])
    return [Conflict(note.id, note.lesson, name, rules[name].text) for note, name in against if name in rules]


def _hold_together(one: AuditedRule, other: AuditedRule) -> bool:
    """A narrower file, or a heading such as "Mobile", makes an exception, which is no contradiction."""
    if one is other or (one.file.scope, one.file.is_users) != (other.file.scope, other.file.is_users):
        return False
    return holds_throughout(Said(one.file, one.rule), other.meaning.text)
