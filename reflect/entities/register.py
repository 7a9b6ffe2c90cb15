"""Entities as editable files: made from the names that notes use, and merged or split by the person."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from reflect.entities.names import Named, declared_names, gather, mentions, name_key
from reflect.entities.sessions import recurring_names
from reflect.errors import Conflict, InvalidInput, NotFound
from reflect.index.index import Index
from reflect.index.links import link_name
from reflect.model.ids import worded_ids
from reflect.model.note import Note, digest
from reflect.store.change import Change
from reflect.store.redaction.redact import redact
from reflect.text.strings import one_line

_DECLARED_IN, _NAMED_IN = 2, 3
NAMING_KINDS = ("memory", "correction", "pattern")


@dataclass(frozen=True)
class Entity:
    """A person, system or thing that notes are about."""

    name: str
    note: Note | None = None
    """Its own file. A name that notes only mention has none."""

    @property
    def names(self) -> tuple[str, ...]:
        """Its name, and then its aliases."""
        return (self.name, *(self.note.aliases if self.note else ()))

    def to_json(self) -> dict[str, Any]:
        """With `id`, `path` and `text` null if it has no file."""
        file = {field: getattr(self.note, field, None) for field in ("id", "path", "text")}
        return {"name": self.name, "aliases": list(self.names[1:]), **file}


class Register:
    """The entities of a knowledge base, under all their names."""

    def __init__(self, index: Index) -> None:
        self.index = index
        usable = index.usable_notes(*NAMING_KINDS)
        self.notes = [note for note in usable if note.type != "entity"]
        self.filed = [Entity(note.title, note) for note in usable if note.type == "entity"]
        self._by_key = {name_key(name): entity for entity in self.filed for name in entity.names[1:]}
        self._by_key |= {name_key(entity.note.id): entity for entity in self.filed if entity.note}
        self._by_key |= {name_key(entity.name): entity for entity in self.filed}
        for note in usable:
            related = [name for verb, names in note.relations.items() if verb != "contradicts" for name in names]
            for name in (*declared_names(note), *related):
                self._by_key.setdefault(name_key(name), Entity(name))

    @cached_property
    def episodes(self) -> list[Note]:
        return self.index.usable_notes("episode")

    @cached_property
    def in_sessions(self) -> dict[str, list[str]]:
        """By episode, the names that recur in sessions. They are never filed: episodes may be kept out of git."""
        return recurring_names(self.episodes)

    @cached_property
    def _from_sessions(self) -> dict[str, Entity]:
        names = {name for own in self.in_sessions.values() for name in own}
        return {name_key(name): Entity(name) for name in sorted(names)}

    def all(self) -> list[Entity]:
        """Each entity once, sorted by name."""
        found = {each.name: each for each in (self._from_sessions | self._by_key).values()}
        return sorted(found.values(), key=lambda each: each.name.casefold())

    def find(self, name: str) -> Entity | None:
        """The entity with this name, alias or id."""
        return self._by_key.get(name_key(name))

    def get(self, name: str) -> Entity:
        """As `find`, but a name in some note's text will do too. Raises `NotFound`."""
        if entity := self.find(name) or self._from_sessions.get(name_key(name)):
            return entity
        if name_key(name) and self.about(Entity(name)):
            return Entity(one_line(name))
        near = self.similar(Entity(name))
        remedy = f"Did you mean {near[0]!r}?" if near else "`reflect entity list` shows the names."
        raise NotFound(f"no entity or note has the name {name!r}", remedy)

    def about(self, entity: Entity) -> list[Note]:
        """The notes that mention it under any of its names."""
        found = [note for note in self.notes if mentions(note, entity.names)]
        keys = {name_key(name) for name in entity.names}
        recurring = {self._from_sessions[key].name for key in keys & self._from_sessions.keys()}
        in_text = [name for name in entity.names if not (name in recurring and "#" in name)]  # "#12" is not any 12.
        for note in self.episodes:
            if not recurring.isdisjoint(self.in_sessions[note.id]) or (in_text and mentions(note, in_text)):
                found.append(note)
        return found

    def similar(self, entity: Entity) -> list[str]:
        """Other entities that may be the same. Only the person can tell: Java is not JavaScript."""
        known = self._by_key if "#" in entity.name else self._from_sessions | self._by_key  # #12 is not #121.
        keys = get_close_matches(name_key(entity.name), known, n=5, cutoff=0.8)
        return sorted({known[key].name for key in keys} - {entity.name})


def resolve(register: Register, change: Change, *, from_text: bool) -> list[str]:
    """Files the names that recur. Each name is filed once, so what the person deletes or splits stays that way."""
    index, touched = register.index, list[str]()
    seen = {hashed for entry in index.entries("resolve") for hashed in entry.evidence}
    seen |= {_hash(name) for note in index.ended_entities() for name in (note.title, *note.aliases)}
    # A name that only one agent may see must not become a file that all can.
    notes = [note for note in register.notes if note.context in (None, "team") and not note.derived_from]
    for named in gather(notes, from_text=from_text):
        new = [name for name in named.names if _hash(name) not in seen]
        own = next((found.note for name in named.names if (found := register.find(name)) and found.note), None)
        if own and own.id not in touched:
            known = {link_name(name) for name in (own.id, own.title, *own.aliases)}
            new = [name for name in new if link_name(name) not in known and not _filed_elsewhere(register, name, own)]
            if new:
                change.set_fields(own, {"aliases": [*own.aliases, *new]})
        elif not own and new == named.names and _worth_a_file(index, named):
            projects = {note.project for note in named.notes.values()}
            own = _create(change, new, project=projects.pop() if len(projects) == 1 else None)
        else:
            continue
        if new:
            change.record("resolve", own.id, map(_hash, new))
            change.reasons.append(f"Entity {own.id}: {', '.join(new)}")
            touched.append(own.id)
    return touched


def merge(register: Register, change: Change, name: str, others: Sequence[str]) -> Note:
    """The others' names become aliases. Their text and relations are copied over, and their files superseded."""
    kept = register.get(name)
    gone = list({entity.name: entity for entity in map(register.get, others)}.values())
    if not gone or any(name_key(entity.name) == name_key(kept.name) for entity in gone):
        raise Conflict(f"these names all mean {kept.name} already" if gone else "name an entity to merge into it")
    note = kept.note or _create(change, [kept.name])
    files = [entity.note for entity in gone if entity.note]
    aliases = list(dict.fromkeys([*note.aliases, *(alias for entity in gone for alias in entity.names)]))
    fields: dict[str, object] = {"aliases": aliases}
    relations = {verb: list(targets) for verb, targets in note.relations.items()}
    for file in files:
        for verb, targets in file.relations.items():
            relations[verb] = list(dict.fromkeys([*relations.get(verb, ()), *targets]))
        if text := change.body_of(file).removeprefix(f"# {file.title}").strip():
            note = change.set_body(note, f"{change.body_of(note)}\n\n{text}")
        change.set_fields(file, {"status": "superseded"})
    fields |= {"supersedes": [*note.supersedes, *(file.id for file in files)]} if files else {}
    fields |= {"relations": relations} if relations != note.relations else {}
    fields |= {"project": None} if note.project and any(file.project != note.project for file in files) else {}
    note = change.set_fields(note, fields)
    change.record("edit", note.id, [note.hash], fields=sorted(fields))
    change.record("resolve", note.id, map(_hash, [note.title, *aliases]))
    change.subject = f"Merge {', '.join(entity.name for entity in gone)} into {kept.name}"
    return note


def split(register: Register, change: Change, name: str, aliases: Sequence[str]) -> Note:
    """The aliases become one entity of their own. If they were one before a merge, its file comes back."""
    entity = register.get(name)
    own = {link_name(alias): alias for alias in entity.names[1:]}
    if (unknown := [alias for alias in aliases if link_name(alias) not in own]) or not aliases or not entity.note:
        remedy = f"Its aliases are {', '.join(own.values())}." if own else "It has none."
        raise InvalidInput(f"{(unknown or [''])[0]!r} is not an alias of {entity.name}", remedy)
    leaving = list(dict.fromkeys(own[link_name(alias)] for alias in aliases))
    merged = register.index.by_id(entity.note.supersedes).values()
    fields: dict[str, object] = {}
    if old := next((note for note in merged if note.type == "entity" and note.title in leaving), None):
        leaving = list(dict.fromkeys([old.title, *old.aliases, *leaving]))
        note = change.set_fields(old, {"status": None, "aliases": leaving[1:] or None})
        fields["supersedes"] = [each for each in entity.note.supersedes if each != old.id] or None
    else:
        note = _create(change, leaving, project=entity.note.project)
    fields["aliases"] = [alias for alias in entity.note.aliases if alias not in leaving] or None
    change.record("edit", entity.note.id, [change.set_fields(entity.note, fields).hash], fields=sorted(fields))
    change.record("resolve", note.id, map(_hash, leaving))
    change.subject = f"Split {note.title} from {entity.name}"
    return note


def _filed_elsewhere(register: Register, name: str, own: Note) -> bool:
    found = register.find(name)
    return bool(found and found.note and found.note.id != own.id)


def _worth_a_file(index: Index, named: Named) -> bool:
    if len(named.declared) < _DECLARED_IN and len(named.notes) < _NAMED_IN:
        return False
    # A wikilink to an ordinary note names that note.
    return not index.catalogue.has_note_named(link_name(named.names[0]))


def _hash(name: str) -> str:
    return digest(link_name(name))


def _create(change: Change, names: Sequence[str], project: str | None = None) -> Note:
    title = redact(one_line(names[0], 80))
    ids = worded_ids("m", title, "entity", "entity", title)
    note_id = next(each for each in ids if change.read(f"memories/entities/{each}.md") is None)
    # No date of its own: git gives it one, and two clones that file the same name then write the same bytes.
    fields = {"id": note_id, "type": "entity", "project": project, "aliases": list(names[1:])}
    by = None if change.by == "person" else change.by
    return change.create(f"memories/entities/{note_id}.md", {**fields, "by": by}, f"# {title}")
