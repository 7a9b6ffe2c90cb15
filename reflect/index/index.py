"""The named queries with which features ask for notes."""

import copy
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, Self

from reflect.errors import InvalidInput, NotFound
from reflect.index.cache import Cache
from reflect.index.catalogue import AMONG, among
from reflect.index.scope import Scope
from reflect.index.visibility import Reader, Visibility
from reflect.model.confidence import confidence
from reflect.model.ledger import Entry
from reflect.model.note import STATUSES, Note, digest
from reflect.store import clock
from reflect.text.strings import valid_utf8

Clock = Literal["occurred", "learned"]
_TIMES = {"occurred": "coalesce(n.occurred, n.learned)", "learned": "n.learned"}
_HAS_EVIDENCE_LINK = "n.key IN (SELECT note FROM links WHERE kind = 'evidence')"


class Index(Cache):
    """Each query gives only what the reader may see, with its confidence as of now. `catalogue` holds everything."""

    visibility: Visibility | None = None
    """None where nothing is hidden."""

    def seen_by(self, reader: Reader) -> Self:
        """The same open index, in which a note that is hidden from this reader does not exist."""
        narrowed = copy.copy(self)
        narrowed.visibility = Visibility(lambda: self.catalogue, reader)
        return narrowed

    def get(self, name: str) -> Note:
        """The note with this id or path, or the only one whose id starts or ends so."""
        name = valid_utf8(name)
        if note := self.by_id([name]).get(name):
            return note
        try:
            path = os.path.relpath(os.path.realpath(name), self.store.root).replace(os.sep, "/")
        except ValueError:  # A NUL, or on Windows a working folder on another drive.
            path = ""
        found = self._notes("n.path IN (?, ?, ?)", name, path, f"skills/{name}/SKILL.md")
        if not found and len(name) >= 4:
            found = self._notes("substr(n.id, 1, ?1) = ?2 OR substr(n.id, -?1) = ?2", len(name), name)
            found = [note for note in found if note.id.endswith(f"-{name}")] or found
        if len(found) > 1:
            raise InvalidInput(f"{name!r} could be {', '.join(note.id for note in found[:5])}", "Give the whole id.")
        if not found and self.visibility:  # The remedy below may name a file that could not be read.
            raise NotFound(f"there is no note {name!r}")
        if not found:
            broken = [problem for problem in self.catalogue.problems() if name and name in problem.path]
            remedy = f"A file could not be read: {broken[0]}" if broken else "`reflect list` shows the ids."
            raise NotFound(f"there is no note {name!r}", remedy)
        return found[0]

    def by_id(self, ids: Iterable[str]) -> dict[str, Note]:
        """Those of these notes that exist."""
        return {note.id: note for note in self.rated(self.catalogue.by_id(ids, self._visible()).values())}

    def notes(self, *kinds: str, status: str | None = None) -> list[Note]:
        """Every note of these kinds, or of all, in every project."""
        if status:
            return self._notes("n.status = ?", _known_status(status), kinds=kinds)
        return self._notes("1", kinds=kinds)

    def usable_notes(self, *kinds: str) -> list[Note]:
        """The notes in force, of these kinds or of all."""
        return self._notes("n.usable", kinds=kinds)

    def notes_at(self, paths: Iterable[str]) -> list[Note]:
        """The notes in these files."""
        return self._notes(f"n.path {AMONG}", among(paths))

    def notes_citing(self, note_id: str) -> list[Note]:
        """Those that support, supersede or derive from this note."""
        return self._notes("n.key IN (SELECT note FROM links WHERE kind = 'evidence' AND target = ?)", note_id)

    def notes_citing_any(self) -> list[Note]:
        """Those that support, supersede or derive from any note."""
        return self._notes(_HAS_EVIDENCE_LINK)

    def notes_from_session(self, session: str) -> list[Note]:
        """A session's corrections and episodes."""
        where = "json_extract(n.fields, '$[0].source.session') = ?"
        return self._notes(where, session, kinds=("correction", "episode"))

    def notes_awaiting_review(self, ids: Iterable[str] | None = None) -> list[Note]:
        """What is pending, apart from discoveries, and the patterns and skills in force that are not accepted."""
        pending = "n.status = 'pending' AND n.kind != 'discovery'"
        unaccepted = "n.kind IN ('pattern', 'skill') AND n.usable AND NOT json_extract(n.fields, '$[0].accepted')"
        if ids is None:
            return self._notes(f"({pending}) OR ({unaccepted})")
        return self._notes(f"n.id {AMONG} AND (({pending}) OR ({unaccepted}))", among(ids))

    def notes_that_instruct(self) -> list[Note]:
        """The active patterns and skills, and every active note that is important or has a guard."""
        instructs = "n.kind IN ('pattern', 'skill') OR n.important OR json_extract(n.fields, '$[0].guard') NOT NULL"
        return self._notes(f"n.stored_status = 'active' AND ({instructs})")

    def notes_to_check(self) -> list[Note]:
        """Those that can be wrong though their file is readable: linked notes, lessons and important notes."""
        return self._notes(f"{_HAS_EVIDENCE_LINK} OR n.kind IN ('pattern', 'skill') OR n.important")

    def machine_written_notes(self, *kinds: str) -> list[Note]:
        """The active and stale notes that the person did not write or mark as important."""
        return self._notes("n.writer != 'person' AND NOT n.important AND n.status IN ('active', 'stale')", kinds=kinds)

    def preferences(self) -> list[Note]:
        """The memories of that type that are in force."""
        return self._notes("n.usable AND n.type = 'preference'", kinds=["memory"])

    def paths_of_memories_with_triggers(self) -> list[str]:
        """The files of the memories that may have an `applies_to`."""
        return self.catalogue.column("SELECT path FROM notes WHERE kind = 'memory' AND instr(fields, 'applies_to')")

    def imported_memories(self, projects: Sequence[str]) -> list[tuple[str, str, str | None, str]]:
        """The id, the file, the host and the writer of those in force that are for these projects, or for all."""
        query = f"""SELECT id, json_extract(fields, '$[0].source.file') AS file,
                        json_extract(fields, '$[0].source.host'), writer
                    FROM notes WHERE id IN (SELECT id FROM ledger WHERE action = 'import') AND kind = 'memory'
                        AND usable AND NOT important AND file NOT NULL AND (project IS NULL OR project {AMONG})"""
        return self.catalogue.rows(query, among(projects))

    def events(self) -> list[Note]:
        """The memories in force that are events, or have no type."""
        return self._notes("n.usable AND coalesce(n.type, 'event') = 'event'", kinds=["memory"])

    def ended_entities(self) -> list[Note]:
        """The entities' files that are no longer in force."""
        return self._notes("n.type = 'entity' AND NOT n.usable", kinds=["memory"])

    def memories_of_project(self, project: str | None) -> list[Note]:
        """Those in force that are filed under exactly this project, or under none."""
        return self._notes("n.usable AND n.project IS ?", project, kinds=["memory"])

    def memories_with_passage(self, key: int) -> list[Note]:
        """Those in force that hold the passage with this key."""
        return self._notes("n.usable AND n.key IN (SELECT note FROM passages WHERE key = ?)", key, kinds=["memory"])

    def memories_from_requests(self, keys: Iterable[object]) -> list[Note]:
        """Those that a server wrote for the requests with these keys."""
        return self._notes(f"json_extract(n.fields, '$[0].source.request') {AMONG}", among(keys), kinds=["memory"])

    def ids_in_scope(self, ids: Iterable[str], scope: Scope) -> set[str]:
        """Those of these notes that a search in this scope may find."""
        where, values = self.scope_condition(scope)
        query = f"SELECT n.id FROM notes n JOIN passages p ON p.note = n.key WHERE n.id {AMONG} AND {where}"
        return set(self.catalogue.column(query, among(ids), *values))

    def page(
        self, kind: str | None, status: str | None, projects: Sequence[str] | None, limit: int, offset: int
    ) -> tuple[list[Note], int]:
        """Some notes, the last learned first, and the number of all. `projects` lets those of no project pass too."""
        tests: dict[str, object] = {}
        if kind:
            tests["n.kind = ?"] = kind
        if status:
            tests["n.status = ?"] = _known_status(status)
        if projects:
            tests[f"(n.project IS NULL OR n.project {AMONG})"] = among(projects)
        return self._page(" AND ".join(tests) or "1", list(tests.values()), "learned", limit, offset)

    def page_in_scope(self, scope: Scope, by: Clock, limit: int, offset: int) -> tuple[list[Note], int]:
        """Some of the notes that a search in this scope may find, the latest first, and the number of all."""
        where, values = scope.sql()
        passes = f"EXISTS (SELECT 1 FROM passages p WHERE p.note = n.key AND {where})"
        return self._page(passes, values, by, limit, offset)

    def counts_by_status(self) -> dict[str, dict[str, int]]:
        """How many notes there are of each kind and status."""
        visible, values = self._visible()
        query = f"SELECT n.kind, n.status, count(*) FROM notes n WHERE {visible} GROUP BY 1, 2"
        counts: dict[str, dict[str, int]] = {}
        for kind, status, number in self.catalogue.rows(query, *values):
            counts.setdefault(kind, {})[status] = number
        return counts

    def project_names(self) -> list[str]:
        """The projects that notes are filed under, sorted."""
        visible, values = self._visible()
        query = f"SELECT DISTINCT n.project FROM notes n WHERE n.project NOT NULL AND {visible} ORDER BY 1"
        return self.catalogue.column(query, *values)

    def note_versions(self) -> list[tuple[str, str, str, str]]:
        """Each note's kind, id and path, and a text that changes with its content or its status. Sorted by id."""
        visible, values = self._visible()
        query = f"SELECT n.kind, n.id, n.path, n.content, n.status, n.usable FROM notes n WHERE {visible} ORDER BY n.id"
        rows = self.catalogue.rows(query, *values)
        return [(kind, note_id, path, repr((note_id, *state))) for kind, note_id, path, *state in rows]

    def stamp(self) -> str:
        """Changes when a note that the reader sees has changed."""
        if not self.visibility:
            return str(self.catalogue.meta().get("generation"))
        visible, values = self._visible()
        query = f"SELECT n.content, n.status, n.standing FROM notes n WHERE {visible}"
        return digest(repr(self.catalogue.rows(query, *values)))

    def entries(self, *actions: str, about: str | None = None) -> list[Entry]:
        """The ledger's lines with these actions, or all, oldest first."""
        entries = self.catalogue.entries(actions, about=about)
        return self.visibility.visible_entries(entries) if self.visibility else entries

    def trouble(self) -> list[str]:
        """One line about files that could not be read, for any command to pass on. Empty if there are none."""
        if self.visibility:  # Nobody knows whose such a file is.
            return []
        errors = [problem for problem in self.catalogue.problems() if problem.severity == "error"]
        if len(errors) > 1:
            return [f"{errors[0]} (and {len(errors) - 1} more: `reflect check`)"]
        return [str(error) for error in errors]

    def rated(self, notes: Iterable[Note]) -> list[Note]:
        """The same notes, each with its confidence as of now, and without their links to hidden ones."""
        if self.visibility:
            notes = self.visibility.without_hidden_links(list(notes))
        now, half_lives = clock.now(), self.store.settings.half_life.as_mapping()
        return [replace(note, confidence=confidence(note, now, half_lives).total) for note in notes]

    def scope_condition(self, scope: Scope) -> tuple[str, list[object]]:
        """For this package's SQL. Hidden notes are left out by it, so they take no place in a ranking or a count."""
        where, values = scope.sql()
        visible, parameters = self._visible()
        return f"{where} AND {visible}", [*values, *parameters]

    def _visible(self) -> tuple[str, list[object]]:
        return self.visibility.condition() if self.visibility else ("1", [])

    def _notes(self, where: str, *values: object, kinds: Sequence[str] = ()) -> list[Note]:
        if kinds:
            where, values = f"n.kind {AMONG} AND ({where})", (among(kinds), *values)
        visible, parameters = self._visible()
        return self.rated(self.catalogue.notes(f"({where}) AND {visible}", *values, *parameters))

    def _page(self, where: str, values: Sequence[object], by: Clock, limit: int, offset: int) -> tuple[list[Note], int]:
        visible, parameters = self._visible()
        chosen, values = f"FROM notes n WHERE {visible} AND {where}", [*parameters, *values]
        query = f"SELECT n.key, n.path, n.line {chosen} ORDER BY {_TIMES[by]} DESC, n.path, n.line LIMIT ? OFFSET ?"
        with self.lock:
            rows = self.catalogue.rows(query, *values, limit, offset)
            notes = self._notes(f"n.key {AMONG}", among(row[0] for row in rows))
            total = self.catalogue.column(f"SELECT count(*) {chosen}", *values)[0]
        places = {row[1:]: place for place, row in enumerate(rows)}
        return sorted(notes, key=lambda note: places[note.path, note.line]), total


def _known_status(status: str) -> str:
    if status not in STATUSES:
        raise InvalidInput(f"{status!r} is not a status", f"The statuses are {', '.join(STATUSES)}.")
    return status
