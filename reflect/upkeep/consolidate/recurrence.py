"""Groups events that tell of one recurring thing, with what fixed it and what speaks against it. Pure."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from reflect.model.note import Note
from reflect.upkeep.consolidate.events import Happening, read_event

_ALIKE = 0.6
_NEAR_SECONDS = 30 * 86400


@dataclass(eq=False)
class Recurrence:
    """One thing that happened, each time that it did."""

    events: list[Happening]
    """Oldest first."""
    fixes: list[Happening] = field(default_factory=list)
    successes: list[Happening] = field(default_factory=list)
    """Later occasions with the same subject and cause that went well."""

    @property
    def is_failure(self) -> bool:
        """Whether its events are failures."""
        return self.events[0].outcome == "failed"

    @property
    def established(self) -> bool:
        """A failure is worth noting the second time, and anything else the third."""
        occasions = {(event.text.casefold(), event.at // 86400) for event in self.events}
        return len(occasions) >= (2 if self.is_failure else 3)

    @property
    def subject(self) -> Counter[str]:
        """How many of the events have each term in their subject."""
        return Counter(term for event in self.events for term in event.subject)

    @property
    def cause(self) -> Counter[str]:
        """How many of the events have each term in their cause."""
        return Counter(term for event in self.events for term in event.cause)


def recurrences(notes: Iterable[Note]) -> list[Recurrence]:
    """Never across audiences. A note without a type counts if it is short and tells of a failure or fix."""
    scopes: dict[tuple[str | None, ...], list[Happening]] = defaultdict(list)
    for event in sorted(map(read_event, notes), key=lambda event: (event.at, not event.subject, event.note.id)):
        if event.note.type == "event" or (event.outcome != "happened" and len(event.note.text) <= 300):
            scopes[event.note.audience].append(event)
    return [group for events in scopes.values() for group in _grouped(events) if group.established]


def _grouped(events: list[Happening]) -> list[Recurrence]:
    groups: list[Recurrence] = []
    by_term: dict[str, list[Recurrence]] = defaultdict(list)

    def near(event: Happening) -> list[Recurrence]:
        """The groups that could match. Any that does shares the cause, or most terms and so one of the rarest."""
        probes = sorted(event.terms, key=lambda term: (len(by_term[term]), term))
        if event.outcome == "happened":
            probes = probes[: len(probes) - int(_ALIKE * len(probes)) + 1]
        elif event.outcome == "failed" and event.cause:
            probes = sorted(event.cause)
        return list(dict.fromkeys(group for term in probes for group in by_term[term]))

    for event in (event for event in events if event.outcome in ("failed", "happened")):
        # Compared with a group's first event, so that a chain of neighbours cannot join unrelated ones.
        alike = [group for group in near(event) if _same_thing(group.events[0], event)]
        if alike:
            max(alike, key=lambda group: len(group.events[0].terms & event.terms)).events.append(event)
        else:
            groups.append(Recurrence([event]))
            for term in event.terms:
                by_term[term].append(groups[-1])
    # A fix may name what only a later failure of a group did.
    for group in (group for group in groups if group.is_failure):
        for term in (group.subject.keys() | group.cause.keys()) - group.events[0].terms:
            by_term[term].append(group)
    for event in (event for event in events if event.outcome in ("fixed", "worked")):
        failures = [group for group in near(event) if group.is_failure and group.events[0].at <= event.at]
        if event.outcome == "worked":
            for group in failures:
                if event.terms & group.subject.keys() and event.terms & group.cause.keys():
                    group.successes.append(event)
        # A failure that happened once can claim a fix too, which keeps it from being credited to another.
        elif fits := {group: fit for group in failures if (fit := _fit(event, group))}:
            max(fits, key=fits.__getitem__).fixes.append(event)
    return groups


def _same_thing(first: Happening, later: Happening) -> bool:
    if first.outcome != later.outcome:
        return False
    shared = first.terms & later.terms
    if first.outcome == "happened":
        return len(shared) >= 2 and len(shared) >= _ALIKE * len(first.terms | later.terms)
    if not later.subject and later.at - first.at > _NEAR_SECONDS:
        return False
    # Each part may be matched by either part of the other, since people put the cause first too.
    parts = (first.subject if later.subject else None, later.subject or None, first.cause, later.cause)
    if not first.cause and not later.cause:
        return len(shared) >= _ALIKE * len(first.terms | later.terms)
    return all(part & shared for part in parts if part is not None)


def _fit(fix: Happening, group: Recurrence) -> tuple[int, float] | None:
    """How well a fix answers a failure: by the words in common, and then by how lately it failed."""
    known = group.subject.keys() | group.cause.keys()
    latest = max(event.at for event in group.events if event.at <= fix.at)
    if fix.at - latest > _NEAR_SECONDS or not (fix.fixed & known if fix.fixed else fix.terms & group.cause.keys()):
        return None
    return len(fix.terms & known), latest
