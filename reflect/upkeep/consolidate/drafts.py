"""What a recurrence teaches, as the text and fields of an observation, a procedure and a relation. Pure."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from reflect.model.note import Note, digest
from reflect.text.markdown import block_quote
from reflect.text.strings import count, one_line
from reflect.upkeep.consolidate.events import Happening, phrases, topic
from reflect.upkeep.consolidate.recurrence import Recurrence

_QUOTES = 5


@dataclass(frozen=True)
class Draft:
    """A note as its evidence would have it now."""

    type: str
    headline: str
    summary: str
    evidence: list[Happening]
    against: list[Happening] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def sources(self) -> list[Note]:
        """The notes that it is derived from."""
        return [event.note for event in self.evidence]

    @property
    def basis(self) -> str:
        """Changes when there is reason to write the note anew."""
        return digest(self.type, *(f"{e.note.id} {e.note.hash} {_day(e)}" for e in (*self.evidence, *self.against)))

    def body(self, headline: str | None = None) -> str:
        """Its Markdown, under the given headline or its own."""
        parts = [f"# {one_line(headline or self.headline, 200)}", self.summary, _quoted(self.evidence)]
        return "\n\n".join([*parts, *(["Against it:", _quoted(self.against)] if self.against else [])])


def observation(group: Recurrence) -> Draft:
    """What keeps happening."""
    first, last = group.events[0], group.events[-1]
    subject, cause = _subject(group), _common(group.cause, (event.after for event in group.events))
    headline = f"Recurring: {last.text.rstrip('.')}"
    if group.is_failure and subject:
        headline = f"{_capital(subject)} has failed repeatedly{_on(cause)}"
    span = f"on {_day(first)}" if _day(first) == _day(last) else f"from {_day(first)} to {_day(last)}"
    summary = f"Seen {count(len(group.events), 'time')}, {span}."
    # A success after a fix speaks for the fix, and not against what went before.
    against = [event for event in group.successes if not any(fix.at <= event.at for fix in group.fixes)]
    return Draft("observation", headline, summary, group.events, against, {"entities": _names(subject, cause)})


def procedure(group: Recurrence) -> Draft | None:
    """What last fixed it, if anything did."""
    if not group.fixes:
        return None
    fix, subject = group.fixes[-1], _subject(group)
    cause = _common(group.cause, (event.after for event in group.events))
    headline = f"When {subject or 'it'} fails{_on(cause)}: {fix.text.rstrip('.')}"
    confirmed = [event for event in group.successes if event.at >= fix.at]
    evidence = [*(event for event in group.events if event.at <= fix.at), *group.fixes, *confirmed]
    relapses = [event for event in group.events if event.at > fix.at]
    summary = f"This is what worked on {_day(fix)}."
    return Draft("procedure", headline, summary, evidence, relapses, {"entities": _names(subject, cause)})


def relation(group: Recurrence) -> Draft | None:
    """Between what failed and what it failed on. The part of the cause that a fix touched says the most."""
    touched = Counter(term for fix in group.fixes for term in fix.terms & group.cause.keys())
    subject, cause = _subject(group), _common(group.cause + touched, (event.after for event in group.events))
    if not (group.is_failure and subject and cause):
        return None
    summary = f"It failed on that {count(len(group.events), 'time')}."
    fields = {"entities": _names(subject, cause), "relations": {"affected_by": [cause]}}
    headline = f"{_capital(subject)} is affected by {cause}"
    return Draft("relation", headline, summary, [*group.events, *group.fixes], fields=fields)


DRAFTERS: dict[str, Callable[[Recurrence], Draft | None]] = {
    "observation": observation,
    "procedure": procedure,
    "relation": relation,
}


def _subject(group: Recurrence) -> str:
    name = _common(group.subject, (event.before for event in group.events)) if group.is_failure else ""
    return name[0].lower() + name[1:] if name[:2].istitle() and name[1:].islower() else name


def _common(counts: Counter[str], texts: Iterable[str]) -> str:
    """The shortest phrase that holds the most of what the events have in common."""
    found = [phrase for text in texts for phrase in phrases(text)]
    return max(found, key=lambda each: (sum(counts[term] - 1 for term in topic(each)), -len(each)), default="")


def _on(cause: str) -> str:
    return f" on {cause}" if cause else ""


def _capital(name: str) -> str:
    return name.capitalize() if name.replace(" ", "").isalpha() and name.islower() else name


def _names(*names: str) -> list[str]:
    return [name for name in dict.fromkeys(names) if name]


def _day(event: Happening) -> str:
    return f"{event.note.when:%Y-%m-%d}" if event.note.when else "an unknown day"


def _quoted(events: list[Happening]) -> str:
    shown = events if len(events) <= _QUOTES else [events[0], *events[1 - _QUOTES :]]
    return "\n>\n".join(block_quote(f"{_day(event)}: {event.text}") for event in shown)
