"""What an audit finds, and its JSON."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from reflect.guard.sentence import describe
from reflect.hosts.rule_files.meaning import Meaning, is_order, meaning_of
from reflect.hosts.rule_files.reading import RuleFile
from reflect.hosts.rule_files.rules import Rule
from reflect.model.dates import format_time
from reflect.model.guard import Guard
from reflect.model.problem import Problem
from reflect.store.redaction.redact import redact
from reflect.text.strings import estimate_tokens

FEWEST_SESSIONS = 10
"""Before so many have passed, it says nothing that a rule has never applied."""
_SAME_BREAKS = 0.9


class Evidence(NamedTuple):
    """A call of the agent's, or some words of the person's, with their place in a transcript."""

    text: str
    at: datetime | None
    source: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "at": self.at and format_time(self.at), "source": self.source}


class Check(NamedTuple):
    """The guard that stands for a rule."""

    guard: Guard
    by: Literal["wording", "judge"]
    main_agent_only: bool = False
    """The rule tells the main agent to leave this to a sub-agent."""

    @property
    def is_a_first_step(self) -> bool:
        """It asks for something before a session's first edit, such as a build."""
        return bool((self.guard.paths or self.guard.content) and self.guard.unless)

    @property
    def why_no_guard(self) -> str | None:
        """Some checks can be counted afterwards, and would be wrong as a hook."""
        if self.main_agent_only:
            return "it would stop the sub-agents too"
        return "it would fire again after every edit" if self.is_a_first_step and self.guard.unless.ran else None


@dataclass(eq=False)
class AuditedRule:
    """One rule, and what became of it. The stages of an audit fill it in."""

    file: RuleFile
    rule: Rule
    since: datetime | None = None
    check: Check | None = None
    sessions: int = 0
    """Since it was written."""
    applied: int = 0
    breaks: list[Evidence] = field(default_factory=list)
    """Oldest first, as are `repeats`."""
    repeats: list[Evidence] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    """Each reason."""
    guard_id: str | None = None
    """The pattern whose guard is tied to it."""

    @property
    def id(self) -> str:
        return f"{self.file.shown}:{self.rule.line}"

    @cached_property
    def meaning(self) -> Meaning:
        return meaning_of(self.rule)

    @property
    def text(self) -> str:
        if self.rule.kind == "command" and self.rule.governor and re.fullmatch("`.*`", self.meaning.text):
            return redact(f"{self.rule.governor.replace('**', '').rstrip(': ')}: {self.meaning.text}")
        return redact(self.meaning.text)

    @property
    def is_a_rule(self) -> bool:
        """Other lines describe the project."""
        return bool(self.check) or is_order(self.rule)

    @property
    def tokens(self) -> int:
        """What its lines add to a session that loads its file."""
        last = self.rule.end_line if self.rule.steps else self.rule.last_line
        return estimate_tokens("\n".join(self.file.text.split("\n")[self.rule.line - 1 : last]))

    @property
    def never_applied(self) -> bool:
        return bool(self.check) and not self.applied and self.sessions >= FEWEST_SESSIONS

    @property
    def broken_in(self) -> int:
        """How many sessions."""
        return len({each.source["session"] for each in self.breaks})

    def to_json(self) -> dict[str, Any]:
        check = self.check
        return {
            "id": self.id,
            "path": self.file.shown,
            "line": self.rule.line,
            "end_line": self.rule.end_line,
            "text": self.text,
            "under": [redact(each) for each in (*self.rule.headings, *self.rule.labels)],
            "scope": list(self.file.scope),
            "since": self.since and format_time(self.since),
            "applied": self.applied if check else None,
            "broken": len(self.breaks) if check else None,
            "repeated": len(self.repeats) if check or self.repeats else None,
            "broken_in": self.broken_in if check else None,
            "sessions": self.sessions if check else None,
            "guard": check and check.guard.to_fields(),
            "counts": check and describe_check(check),
            "checked_by": check and check.by,
            "why_no_guard": check and check.why_no_guard,
            "guard_id": self.guard_id,
            "breaks": [each.to_json() for each in self.breaks],
            "repeats": [each.to_json() for each in self.repeats],
            "outdated": self.outdated,
            "never_applied": self.never_applied,
            "tokens": self.tokens,
        }


class Missing(NamedTuple):
    """Something that the person has said in several sessions, and that no rule file holds."""

    text: str
    said: Sequence[Evidence]
    lesson: str | None = None
    """The id of its pattern, if it has been learned."""

    @property
    def sessions(self) -> int:
        return len({each.source.get("session") for each in self.said})

    def to_json(self) -> dict[str, Any]:
        said = [each.to_json() for each in self.said]
        return {"text": self.text, "id": self.lesson, "sessions": self.sessions, "said": said}


class Conflict(NamedTuple):
    """A lesson that is held back, because a rule file now says the opposite."""

    lesson: str
    text: str
    rule: str
    rule_text: str


@dataclass
class Audit:
    """All findings for one project. Each list has the worst first."""

    project: str
    files: list[RuleFile]
    rules: list[AuditedRule]
    sessions: int = 0
    missing: list[Missing] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    unloaded: list[str] = field(default_factory=list)
    """Files, and parts of files, that a host in use never sees."""
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    judged: bool = False
    """A judge has read every rule, now or before."""
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def broken(self) -> list[AuditedRule]:
        found = [rule for rule in self.rules if rule.breaks]
        return sorted(found, key=lambda rule: (-rule.broken_in, -len(rule.breaks)))

    @property
    def broken_together(self) -> list[list[AuditedRule]]:
        """A rule, and after it the other lines that the same calls broke."""
        groups: list[tuple[set[str], list[AuditedRule]]] = []
        for rule in self.broken:
            places = {f"{each.source['session']}:{each.source['line']} {each.text}" for each in rule.breaks}
            near = (rules for known, rules in groups if len(places & known) >= _SAME_BREAKS * len(places))
            if same := next((rules for rules in near if _ask_the_same(rules[0], rule)), None):
                same.append(rule)
            else:
                groups.append((places, [rule]))
        return [rules for _, rules in groups]

    @property
    def repeated(self) -> list[AuditedRule]:
        return sorted((rule for rule in self.rules if rule.repeats), key=lambda rule: -len(rule.repeats))

    @property
    def outdated(self) -> list[AuditedRule]:
        return [rule for rule in self.rules if rule.outdated]

    @property
    def never_applied(self) -> list[AuditedRule]:
        return sorted((rule for rule in self.rules if rule.never_applied), key=lambda rule: -rule.tokens)

    @property
    def kept(self) -> list[AuditedRule]:
        found = [rule for rule in self.rules if rule.applied and not rule.breaks]
        return sorted(found, key=lambda rule: -rule.applied)

    @property
    def totals(self) -> dict[str, int]:
        rules = [rule for rule in self.rules if rule.is_a_rule]
        checked = sum(bool(rule.check) for rule in rules)
        idle = sum(rule.tokens for rule in self.never_applied if rule.file.is_always_loaded)
        counts = {"rules": len(rules), "checked": checked, "unchecked": len(rules) - checked}
        return {**counts, "descriptions": len(self.rules) - len(rules), "never_applied_tokens": idle}

    def to_json(self) -> dict[str, Any]:
        """What `reflect audit --json` prints. Each finding is a list of the ids of its rules."""
        findings = ("broken", "repeated", "outdated", "never_applied", "kept")
        plain = ("project", "sessions", "unloaded", "notices", "judged", "input_tokens", "output_tokens")
        return {
            **{name: getattr(self, name) for name in plain},
            "totals": self.totals,
            "files": [
                {"path": file.shown, "hosts": file.hosts, "tokens": estimate_tokens(file.written)}
                for file in self.files
            ],
            **{name: [rule.id for rule in getattr(self, name)] for name in findings},
            "broken_together": [[rule.id for rule in rules] for rules in self.broken_together],
            "missing": [each.to_json() for each in self.missing],
            "conflicts": [each._asdict() for each in self.conflicts],
            "problems": [vars(problem) for problem in self.problems],
            "rules": [rule.to_json() for rule in self.rules if rule.is_a_rule or rule.outdated],
        }


def _ask_the_same(one: AuditedRule, other: AuditedRule) -> bool:
    """One commit can lack both the linter and the tests, which are two findings."""
    first, second = (set(each.check.guard.unless.ran) if each.check else set() for each in (one, other))
    return first == second or bool(first & second)


def describe_check(check: Check) -> str:
    """What is counted as a break, as a phrase."""
    guard = check.guard
    if check.is_a_first_step:
        return f"a session that starts {describe(guard).replace(' since the last edit', '')}"
    return describe(guard) + (", by the main agent" if check.main_agent_only else "")
