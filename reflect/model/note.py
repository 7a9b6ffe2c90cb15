"""A note: one memory, episode, correction, pattern, skill, document, task or discovery."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from reflect.errors import InvalidInput
from reflect.model.applies_to import AppliesTo, parse_applies_to
from reflect.model.coverage import Coverage
from reflect.model.dates import format_time
from reflect.model.guard import Guard, parse_guard
from reflect.model.kinds import FOLDERS
from reflect.model.substance import same_substance
from reflect.text.strings import one_line

TYPES = ("fact", "preference", "event", "entity", "relation", "procedure", "observation")
STORED_STATUSES = ("pending", "active", "superseded", "expired")
STATUSES = (*STORED_STATUSES, "stale")
WRITERS = ("person", "agent", "reflect")
CONFLICTS_WITH = "conflicts_with"
"""The relation from a pending lesson to the one that it contradicts."""
HOST_FIELDS = "host_fields"
"""In a skill's `extra`: the fields of its header that only some host knows."""
LIST_FIELDS = ("tags", "entities", "aliases", "supersedes", "supports", "derived_from")


def kind_named(name: str) -> str:
    """The kind that a person means by `pattern` or `patterns`."""
    for kind, folder in FOLDERS.items():
        if name.lower() in (kind, folder):
            return kind
    raise InvalidInput(f"{name!r} is not a kind of note", f"The kinds are {', '.join(FOLDERS.values())}.")


def digest(*parts: str, length: int = 16) -> str:
    """A short hash of these parts. Ids and ledgers store it, so it never changes."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:length]


@dataclass(frozen=True)
class Standing:
    """What the other files and the ledger say about a note. Computed, never stored in a file."""

    status: str = "active"
    usable: bool = True
    """It may be recalled: active, or stale with some evidence left."""
    derived: bool = False
    evidence: tuple[str, ...] = ()
    """The ids of the evidence that still holds."""
    lost: Mapping[str, str] = field(default_factory=dict)
    """Evidence that no longer holds, and what happened to it."""
    proof_count: int = 0
    contradictions: int = 0
    last_proved: str | None = None
    superseded_by: str | None = None
    until: str | None = None
    """When it stopped being believed."""


@dataclass(frozen=True)
class Note:
    """A note as it was read. The manual's files.md explains the stored fields, and the others are computed."""

    id: str
    kind: str
    path: str
    """Relative to the knowledge base, with forward slashes."""
    text: str
    title: str = ""
    line: int | None = None
    """Set for a note in a JSONL file."""
    type: str | None = None
    stored_status: str = "active"
    project: str | None = None
    context: str | None = None
    author: str | None = None
    by: str = "person"
    accepted: bool = True
    important: bool = False
    half_life_days: float | None = None
    occurred_at: datetime | None = None
    learned_at: datetime | None = None
    source: Mapping[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    relations: Mapping[str, list[str]] = field(default_factory=dict)
    """Typed links: `{depends_on: [postgres]}`, to entities or note ids."""
    supersedes: tuple[str, ...] = ()
    supports: tuple[str, ...] = ()
    derived_from: tuple[str, ...] = ()
    """As the file declares it. `standing.evidence` has all that holds, `supports` links included."""
    guard: Guard | None = None
    applies_to: AppliesTo | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fields that mean nothing to the core, kept as written."""
    standing: Standing = Standing()
    confidence: float = 0.0
    coverage: Coverage | None = None
    """What the rule files say of a pattern, where they have been read for it."""

    @property
    def status(self) -> str:
        """As stored, or `stale`, `superseded` or `pending` where the other notes and the ledger say so."""
        return self.standing.status if self.stored_status == "active" else self.stored_status

    @property
    def usable(self) -> bool:
        """Whether it may be recalled and injected."""
        return self.stored_status == "active" and self.standing.usable

    @property
    def held_back(self) -> bool:
        """Whether it waits for a judge or the person, though its file says nothing of that."""
        return self.stored_status == "active" and self.standing.status == "pending"

    @property
    def current(self) -> bool:
        """Whether it is in use, held back or in an open conflict, and so can still gain evidence or be overturned."""
        return self.usable or self.held_back or (self.stored_status == "pending" and CONFLICTS_WITH in self.relations)

    @property
    def proof_count(self) -> int:
        """How many pieces of evidence still hold."""
        return self.standing.proof_count

    @property
    def when(self) -> datetime | None:
        """When it happened, else when it was learned."""
        return self.occurred_at or self.learned_at

    @property
    def last_said(self) -> datetime | None:
        """When its latest evidence came, else `when`."""
        proved = self.standing.last_proved
        return datetime.fromisoformat(proved) if proved else self.when

    @property
    def audience(self) -> tuple[str | None, ...]:
        """Notes may be merged or built on together only where this is equal. A personal note is its author's."""
        return self.project, self.context, self.author if self.context == "personal" else None

    @property
    def was_said(self) -> bool:
        """Whether it comes from an agent session."""
        return self.kind in ("episode", "correction", "pattern") or "session" in self.source

    @property
    def believed_from(self) -> datetime | None:
        """What someone said in a session held from that moment, however much later the transcript was read."""
        return self.when if self.was_said else self.learned_at

    @property
    def sources(self) -> list[dict[str, Any]]:
        """The turns in which the person asked for a skill's job. Its file has them as `FILE:LINE, FILE:LINE`."""
        written = str(self.extra.get("sources", "")) if self.kind == "skill" else ""
        return [{"file": file, "line": int(line)} for file, line in re.findall(r"(.+?):(\d{1,12})(?:, |$)", written)]

    @property
    def body(self) -> str:
        """The text without the heading that is its title."""
        first, _, rest = self.text.partition("\n")
        return rest.strip() if first.startswith("# ") and one_line(first[2:]) == self.title else self.text

    @property
    def lesson(self) -> str:
        """All that it says, on one line: the title, and the exception or the list that may stand below it."""
        body = one_line(re.sub(r"(?m)^> ?", "", self.body))
        title = self.title.rstrip("…")
        if not body or same_substance(title, body):
            return self.title
        if title.casefold().rstrip(".:") in body.casefold():
            return body
        return f"{self.title}{'' if self.title.endswith(tuple('.!?:…。')) else '.'} {body}"

    @property
    def quote(self) -> str:
        """The person's own words in a correction: its first block quote, or all of one written by hand."""
        lines: list[str] = []
        for line in self.text.splitlines():
            if line.startswith(">"):
                lines.append(line[1:].removeprefix(" "))
            elif lines:
                break
        return "\n".join(lines) or self.body or self.title

    @property
    def substance(self) -> str:
        """What notes derived from this one rest on. Dates, tags and layout are not part of it."""
        return " ".join((self.text if self.title in self.text else f"{self.title} {self.text}").split())

    @property
    def hash(self) -> str:
        """What the ledger records of it as evidence."""
        return digest(self.substance)

    @property
    def fingerprint(self) -> str | None:
        """What the person approves by trusting someone else's guard, important note or skill. None for any other."""
        if not (self.guard or self.important or self.kind == "skill"):
            return None
        # Ledgers and trust records store it, so it is made from the file's fields and never from a class's shape.
        powers = [self.guard and self.guard.to_fields(), self.important, self.project, self.accepted]
        if granted := {name: self.extra[name] for name in ("allowed-tools", HOST_FIELDS) if name in self.extra}:
            powers.append(json.dumps(granted, sort_keys=True))  # They can allow tools and run hooks.
        description = str(self.extra.get("description", ""))
        return digest(self.id, self.substance, description, json.dumps(powers, sort_keys=True))

    def fields(self) -> dict[str, Any]:
        """The stored fields in their clean form, which `from_fields` reads back."""
        known: dict[str, Any] = {
            "id": self.id,
            "title": self.title,
            "type": self.type,
            "status": self.stored_status,
            "project": self.project,
            "context": self.context,
            "author": self.author,
            "occurred_at": self.occurred_at and format_time(self.occurred_at),
            "learned_at": self.learned_at and format_time(self.learned_at),
            "source": dict(self.source),
            **{name: list(getattr(self, name)) for name in LIST_FIELDS},
            "relations": dict(self.relations),
            "guard": self.guard and self.guard.to_fields(),
            "applies_to": self.applies_to and self.applies_to.to_fields(),
            "by": self.by,
            "accepted": self.accepted,
            "important": self.important,
            "half_life_days": self.half_life_days,
        }
        return {name: value for name, value in known.items() if value not in (None, [], {})}

    def to_json(self) -> dict[str, Any]:
        """The note as `--json` prints it."""
        result = {**self.extra, **self.fields(), "kind": self.kind, "path": self.path, "text": self.text}
        result |= {"status": self.status, "confidence": round(self.confidence, 3)}
        if self.line:
            result["line"] = self.line
        if self.standing.derived or self.kind in ("pattern", "skill"):
            result |= {"derived_from": list(self.standing.evidence), "proof_count": self.proof_count}
        if self.kind == "skill":
            result["sources"] = self.sources
        if self.standing.superseded_by:
            result["superseded_by"] = self.standing.superseded_by
        return result | (self.coverage.to_json() if self.coverage else {})

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any], **rest: Any) -> "Note":
        """From clean fields, as `fields` or `clean_fields` give them."""
        values = dict(fields)
        for name in values.keys() & LIST_FIELDS:
            values[name] = tuple(values[name])
        for name in values.keys() & {"occurred_at", "learned_at"}:
            values[name] = datetime.fromisoformat(values[name])
        if "guard" in values:
            values["guard"] = parse_guard(values["guard"])
        if "applies_to" in values:
            values["applies_to"] = parse_applies_to(values["applies_to"])
        values.setdefault("accepted", values.get("by", "person") == "person")
        status = values.pop("status", "active")
        return cls(stored_status=status, **values, **rest)
