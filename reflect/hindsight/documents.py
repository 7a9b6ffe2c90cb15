"""A note as Hindsight holds it. Pure."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reflect.model.dates import format_time
from reflect.model.note import Note, digest
from reflect.store.redaction.redact import redact, redact_fields

# Hindsight drops these before it hashes a text.
_DROPPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def owner_tag(owner: str) -> str:
    return f"kb:{owner}"


def search_tags(owner: str, projects: Sequence[str] | None) -> list[str]:
    """A search matches any of its tags, so a `scope:` tag names the knowledge base and the project at once."""
    return [owner_tag(owner)] if projects is None else [_scope_tag(owner, name) for name in (None, *projects)]


def _scope_tag(owner: str, project: str | None) -> str:
    return f"scope:{digest(owner, project or '')}"


@dataclass(frozen=True)
class Document:
    note: Note
    owner: str
    """The knowledge base, of which several may share a bank."""

    @property
    def id(self) -> str:
        """A hash, because a note's id may hold a slash, which Hindsight's routes mistake, or words to be purged."""
        return f"reflect-{digest(self.owner, self.note.id, length=24)}"

    @property
    def date(self) -> str:
        return format_time(self.note.when) if self.note.when else ""

    @cached_property
    def revision(self) -> str:
        """Changes with anything that is sent. It is taken before redaction, which is slow."""
        return digest(json.dumps([self._text(), self._tags(), self._metadata()]))

    def item(self) -> dict[str, Any]:
        """Always whole: a retain clears the tags and metadata that it leaves out."""
        return {
            "document_id": self.id,
            "content": redact(self._text()).strip(),
            **({"timestamp": self.date} if self.date else {}),
            "tags": [owner_tag(self.owner), _scope_tag(self.owner, self.note.project), *map(redact, self._tags())],
            "metadata": {**redact_fields(self._metadata()), "note": self.note.id, "revision": self.revision},
        }

    def matches(self, listed: Mapping[str, Any]) -> bool:
        """Whether a line of Hindsight's list of documents is this one. Its hash covers the text alone."""
        item = self.item()
        return bool(
            listed.get("content_hash") == hashlib.sha256(item["content"].encode()).hexdigest()
            and set(listed.get("tags") or ()) == set(item["tags"])
            and listed.get("document_metadata") == item["metadata"]
        )

    def _text(self) -> str:
        note = self.note
        titled = note.title.rstrip("…") in " ".join(note.text.split())
        return _DROPPED.sub("", note.text if titled else f"{note.title}\n\n{note.text}").strip() or note.id

    def _tags(self) -> list[str]:
        note = self.note
        agent = note.context.removeprefix("agent:") if note.context and note.context.startswith("agent:") else None
        named = {
            "agent": agent or note.source.get("host"),
            "project": note.project,
            "type": note.type or note.kind,
            "kind": note.kind,
        }
        return [_DROPPED.sub("", f"{name}:{value}") for name, value in named.items() if value]

    def _metadata(self) -> dict[str, str]:
        dates = {"occurred_at": self.note.occurred_at, "learned_at": self.note.learned_at}
        return {"path": self.note.path, **{name: format_time(at) for name, at in dates.items() if at}}
