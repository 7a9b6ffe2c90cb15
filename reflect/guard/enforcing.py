"""The guards that are in force in the places where a call acts, across every knowledge base that applies there."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from reflect.errors import ReflectError
from reflect.guard.cache import GuardCache
from reflect.guard.checkouts import Checkouts
from reflect.guard.evaluate import Result, Session, evaluate, evaluate_finish
from reflect.guard.rules import Compiled, Rule, RuleEvidence
from reflect.guard.subject import Subject
from reflect.state.trust import Mount
from reflect.store.projects.identity import Project

_STRICTEST_FIRST = ("block", "warn", "watch")


class Breach(NamedTuple):
    """A guard in force that a call breaks."""

    rule: Rule
    grounds: RuleEvidence
    matched: str
    """The simple command or the path."""
    because: str = ""


class Enforcer:
    """Checks calls against the guards of the trusted knowledge bases."""

    def __init__(
        self, mounts_in: Callable[[Project], Sequence[Mount]], places: Sequence[Project], agents: Sequence[str]
    ) -> None:
        """`places` starts with the session's own project. `agents` are the names that the caller goes by."""
        self.project, self._places = places[0], places
        self._contexts = {f"agent:{name}" for name in agents}
        self._names = {name for place in places for name in place.names}
        by_root: dict[str, Mount] = {}
        self._shipped_with: dict[str, str] = {}
        for place in places:
            for mount in mounts_in(place):
                if mount.trusted and by_root.setdefault(mount.root, mount) is mount and mount.origin == "project":
                    self._shipped_with[mount.root] = place.names[-1] if place.superproject else place.name
        self.mounts = list(by_root.values())
        self.cache_of = {root: GuardCache(root) for root in by_root}

    @cached_property
    def caches(self) -> list[tuple[GuardCache, list[Rule]]]:
        """Each knowledge base with its approved rules, of every project."""
        caches = [(mount, self.cache_of[mount.root]) for mount in self.mounts]
        return [(cache, [rule for rule in cache.rules if mount.approves(rule.fingerprint)]) for mount, cache in caches]

    def applies(self, rule: Compiled) -> bool:
        """Whether the rule is meant for one of these places and for this agent."""
        for_others = (rule.context or "").startswith("agent:") and rule.context not in self._contexts
        return not for_others and (rule.project is None or rule.project in self._names)

    def project_of(self, rule: Compiled, cache: GuardCache) -> str | None:
        """What comes with a repository is that repository's, whether or not it says so."""
        return rule.project or self._shipped_with.get(cache.root)

    def breaches(
        self, subject: Subject, session: Session, failed: Callable[[str], None], seconds: float = float("inf")
    ) -> list[Breach]:
        """Strictest first. A guard that cannot be run is reported to `failed`, and does not hinder the others.

        `seconds` is for a knowledge base's content patterns together, so that slow ones cannot cost the other guards
        their answer.
        """
        return self.breaches_by(lambda rule, project: evaluate(rule.guard, subject, session, project), failed, seconds)

    def finish_breaches(
        self, changed: Sequence[Project], checkouts: Checkouts, session: Session, failed: Callable[[str], None]
    ) -> list[Breach]:
        """The same for the end of a turn that changed these checkouts."""

        def result(rule: Rule, project: str | None) -> Result | None:
            results = (evaluate_finish(rule.guard, rule.id, each, checkouts, session, project) for each in changed)
            return next((each for each in results if each and each.state == "fired"), None)

        return self.breaches_by(result, failed)

    def breaches_by(
        self,
        result: Callable[[Rule, str | None], Result | None],
        failed: Callable[[str], None],
        seconds: float = float("inf"),
    ) -> list[Breach]:
        """`result` evaluates a rule, and is told which project it is for."""
        found: dict[str, Breach] = {}
        for cache, rules in self.caches:
            projects = {rule: self.project_of(rule, cache) for rule in filter(self.applies, rules)}
            fired = _fired(projects, result, failed, seconds)
            if not fired:
                continue
            from reflect.guard.snoozes import snoozed

            asleep = snoozed(cache.root)
            awake = [rule for rule in fired if rule.id not in asleep and rule.holds_in(self._checkout_of(rule))]
            for rule, grounds in zip(awake, cache.grounds(awake).values(), strict=True):
                # A lesson that was shared stands in two knowledge bases. The stricter copy counts, once.
                twin = found.get(rule.id)
                if grounds.status == "active" and not (twin and _rank(twin.rule) <= _rank(rule)):
                    found[rule.id] = Breach(rule, grounds, fired[rule].matched, fired[rule].because)
        return sorted(found.values(), key=lambda breach: _rank(breach.rule))

    def _checkout_of(self, rule: Rule) -> str:
        return next((place.root for place in self._places if rule.project in place.names), self.project.root)

    def enforced(self) -> list[tuple[GuardCache, list[Rule]]]:
        """The rules that warn or block, in any project."""
        return [(cache, [rule for rule in rules if rule.action != "watch"]) for cache, rules in self.caches]


def _fired(
    projects: Mapping[Rule, str | None],
    result: Callable[[Rule, str | None], Result | None],
    failed: Callable[[str], None],
    seconds: float,
) -> dict[Rule, Result]:
    """The content guards come last, and only the time that they take counts."""
    fired, spent = {}, 0.0
    for rule in sorted(projects, key=lambda rule: bool(rule.guard.content)):
        if spent > seconds:
            failed(f"guard {rule.id} and later content guards were not run: the call took too long to check")
            break
        started = time.monotonic()
        try:
            if (found := result(rule, projects[rule])) and found.state == "fired":
                fired[rule] = found
        except ReflectError as error:
            failed(f"guard {rule.id}: {error}")
        if rule.guard.content:
            spent += time.monotonic() - started
    return fired


def _rank(rule: Rule) -> int:
    return _STRICTEST_FIRST.index(rule.action)
