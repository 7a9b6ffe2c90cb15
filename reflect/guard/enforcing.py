"""The guards that are in force in one project, across every knowledge base that applies there."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from reflect.errors import ReflectError
from reflect.guard.cache import GuardCache, Rule, RuleEvidence
from reflect.guard.match import Subject, matches
from reflect.guard.snoozes import snoozed
from reflect.state.trust import Mount
from reflect.store.projects.identity import Project

_STRICTEST_FIRST = ("block", "warn", "watch")


class Breach(NamedTuple):
    """A guard in force that a call breaks."""

    rule: Rule
    grounds: RuleEvidence
    matched: str
    """The simple command or the path."""


class Enforcer:
    """Checks calls against the guards of the trusted knowledge bases."""

    def __init__(self, mounts: Sequence[Mount], project: Project, agents: Sequence[str] = ()) -> None:
        """`agents` are the names that the caller goes by, for lessons whose context is one agent."""
        self.mounts = [mount for mount in mounts if mount.trusted]
        self.project = project
        self._contexts = {f"agent:{name}" for name in agents}

    @cached_property
    def caches(self) -> list[tuple[GuardCache, list[Rule]]]:
        """Each knowledge base with its approved rules, of every project."""
        caches = [(mount, GuardCache(mount.root)) for mount in self.mounts]
        return [(cache, [rule for rule in cache.rules if mount.approves(rule.fingerprint)]) for mount, cache in caches]

    def applies(self, rule: Rule) -> bool:
        """Whether the rule is meant for this project and this agent."""
        for_others = (rule.context or "").startswith("agent:") and rule.context not in self._contexts
        return not for_others and (rule.project is None or rule.project in self.project.names)

    def breaches(self, subject: Subject, failed: Callable[[str], None], seconds: float = float("inf")) -> list[Breach]:
        """Strictest first. A guard that cannot be run is reported to `failed`, and does not hinder the others.

        `seconds` is for a knowledge base's content patterns together, so that slow ones cannot cost the other guards
        their answer.
        """
        found: dict[str, Breach] = {}
        for cache, rules in self.caches:
            matched = _matching(filter(self.applies, rules), subject, self.project, failed, seconds)
            asleep = snoozed(cache.root) if matched else {}
            awake = [rule for rule in matched if rule.id not in asleep]
            for rule, grounds in zip(awake, cache.grounds(awake).values(), strict=True):
                # A lesson that was shared stands in two knowledge bases. The stricter copy counts, once.
                twin = found.get(rule.id)
                if grounds.status == "active" and not (twin and _rank(twin.rule) <= _rank(rule)):
                    found[rule.id] = Breach(rule, grounds, matched[rule])
        return sorted(found.values(), key=lambda breach: _rank(breach.rule))

    def enforced(self) -> list[tuple[GuardCache, list[Rule]]]:
        """The rules that warn or block, in any project."""
        return [(cache, [rule for rule in rules if rule.action != "watch"]) for cache, rules in self.caches]


def _matching(
    rules: Iterable[Rule], subject: Subject, project: Project, failed: Callable[[str], None], seconds: float
) -> dict[Rule, str]:
    """What each rule matched. The content guards come last, and only the time that they take counts."""
    matched, spent = {}, 0.0
    for rule in sorted(rules, key=lambda rule: bool(rule.guard.content)):
        if spent > seconds and subject.writes:
            failed(f"guard {rule.id} and later content guards were not run: the call took too long to check")
            break
        started = time.monotonic()
        try:
            root = project.root_for(rule.project)
            if text := matches(rule.guard, subject if root == project.root else subject.rooted_at(root)):
                matched[rule] = text
        except ReflectError as error:
            failed(f"guard {rule.id}: {error}")
        if rule.guard.content:
            spent += time.monotonic() - started
    return matched


def _rank(rule: Rule) -> int:
    return _STRICTEST_FIRST.index(rule.action)
