"""The reading operations, as one caller may use them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from reflect.api.knowledge_base import KnowledgeBase
from reflect.api.reading import ALL_PROJECTS
from reflect.errors import InvalidInput, NotFound
from reflect.index.catalogue import AMONG, among
from reflect.model.note import STATUSES, Note, kind_named
from reflect.model.problem import Problem
from reflect.recall.request import Recall, Request, Scope
from reflect.recall.source import Source
from reflect.server.access.caller import Caller, Forbidden
from reflect.server.access.disclosure import note_paths, visible_commits
from reflect.server.access.visibility import CallersScope, Viewer, Visibility, VisibleIndex
from reflect.state import trust
from reflect.state.activity import KEPT_TRACES, Activity
from reflect.store.git import history
from reflect.store.git.history import Commit
from reflect.store.projects.identity import normalise_remote

_COMMITS_SEARCHED = 1000


class Reads(KnowledgeBase):
    """The part of `CallerView` that reads."""

    on_recall: Callable[[Mapping[str, Any]], object] | None = None
    """Told the trace of each recall."""

    def __init__(self, whole: KnowledgeBase, caller: Caller) -> None:
        """Cheap, and meant for one request. It shares all that `whole` has open."""
        vars(self).update(vars(whole))
        self.whole, self.caller, self.visibility = whole, caller, Visibility(whole.index, caller)
        self.by, self.name = "agent" if caller.role == "agent" else "person", caller.signature
        if not caller.sees_all:
            self.index = VisibleIndex(whole.index, self.visibility)

    def close(self) -> None:
        """What is open belongs to `whole`."""

    def require_admin(self, what: str) -> None:
        """Refuses anybody but an admin. `what` completes "only an admin can …"."""
        if not self.caller.sees_all:
            raise Forbidden(f"only an admin can {what}")

    def mounts(self) -> list[trust.Mount]:
        """A token opens one namespace, and nothing else that the server's own user has."""
        return super().mounts() if self.caller.name is None else [trust.Mount("named", str(self.root), True)]

    def sources(self, **options: Any) -> list[Source]:
        if self.caller.sees_all:
            return super().sources(**options)
        # `--as-of` finds earlier versions, whose context may have been a wider one.
        return [Source(self.readable(), "named", lambda note: not self.visibility.hidden([note.id]))]

    def scope(self, *, project: str | None = None, **filters: Any) -> Scope:
        """A project is only ever a name here, never a folder to look at. Without one, every project answers."""
        names = None if project in (None, ALL_PROJECTS) else (str(project), normalise_remote(str(project)))
        return replace(super().scope(project=ALL_PROJECTS, **filters), projects=names)

    def search(self, request: Request) -> Recall:
        scope = replace(CallersScope(**vars(request.scope)), caller=Viewer(self.visibility) if self.name else None)
        found = super().search(replace(request, scope=scope))
        if self.on_recall:
            self.on_recall(found.explanation)
        # After its colon, a notice gives a cause: the server's paths, or a count that takes in hidden notes.
        told = [notice if self.caller.sees_all else notice.partition(": ")[0] for notice in found.notices]
        notices = tuple(dict.fromkeys(told))
        return replace(found, explanation=self._told(found.explanation), notices=notices)

    def page(
        self,
        kind: str | None = None,
        *,
        status: str | None = None,
        project: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> tuple[list[Note], int]:
        """Some of the notes, newest first, and their number. As in recall, a `project` has those of none too."""
        if status and status not in STATUSES:
            raise InvalidInput(f"{status!r} is not a status", f"The statuses are {', '.join(STATUSES)}.")
        self.readable()
        where, values = "1", list[object]()
        for column, value in {"kind": kind and kind_named(kind), "status": status}.items():
            if value:
                where, values = f"{where} AND n.{column} = ?", [*values, value]
        if names := self.scope(project=project or None).projects:
            where, values = f"{where} AND (n.project IS NULL OR n.project {AMONG})", [*values, among(names)]
        return self.select(where, values, "n.learned", limit, offset)

    def select(
        self, where: str, values: Sequence[object], time: str, limit: int, offset: int
    ) -> tuple[list[Note], int]:
        """A page of the visible notes that pass a condition on `notes n`, the latest `time` first, and their number."""
        catalogue, (visible, parameters) = self.index.catalogue, self.visible_where()
        chosen, values = f"FROM notes n WHERE {visible} AND {where}", [*parameters, *values]
        query = f"SELECT n.key, n.path, n.line {chosen} ORDER BY {time} DESC, n.path, n.line LIMIT ? OFFSET ?"
        with self.index.lock:
            rows = catalogue.rows(query, *values, limit, offset)
            notes = self.index.notes(where=f"n.key {AMONG}", values=[among(row[0] for row in rows)])
            total = catalogue.column(f"SELECT count(*) {chosen}", *values)[0]
        places = {row[1:]: place for place, row in enumerate(rows)}
        return sorted(notes, key=lambda note: places[note.path, note.line]), total

    def counts(self) -> dict[str, dict[str, int]]:
        """How many notes there are of each kind and status."""
        catalogue, (where, values) = self.readable().catalogue, self.visible_where()
        counts: dict[str, dict[str, int]] = {}
        query = f"SELECT n.kind, n.status, count(*) FROM notes n WHERE {where} GROUP BY 1, 2"
        for kind, status, number in catalogue.rows(query, *values):
            counts.setdefault(kind, {})[status] = number
        return counts

    def why(self, id: str) -> dict[str, Any]:
        found = super().why(id)
        if not self.caller.sees_all:
            found["history"] = [commit.to_json() for commit in self.log(found["id"], 50)]
            traces = map(Activity(str(self.root)).trace, found["use"]["traces"])
            found["use"]["traces"] = [trace["id"] for trace in traces if trace and self._owns(trace)]
        return found

    def traces(self, limit: int = 20) -> list[dict[str, Any]]:
        """The caller's own, newest first: a query is as private as a note."""
        found = Activity(str(self.root)).traces(limit if self.caller.sees_all else KEPT_TRACES)
        return [self._told(trace) for trace in found if self._owns(trace)][:limit]

    def trace(self, id: str | None = None) -> dict[str, Any]:
        found = Activity(str(self.root)).trace(id) if id else next(iter(self.traces(1)), None)
        if found is None or not self._owns(found):
            raise NotFound(f"there is no trace {id or 'yet'}", "Each server keeps its own, and drops the oldest.")
        return self._told(found)

    def log(self, id: str | None = None, limit: int = 20) -> list[Commit]:
        if self.caller.sees_all:
            return super().log(id, limit)
        self.readable()
        found = visible_commits(self.root, super().log(id, _COMMITS_SEARCHED), self.visibility)
        return list(islice(found, limit))

    def diff(self, commit: Commit, id: str | None = None) -> str:
        """The patch of a commit that `log` gave, for one note or all."""
        if id or self.caller.sees_all:
            return history.patch(self.root, commit.id, self.index.get(id).path if id else ".")
        if not (paths := note_paths(commit.paths)):
            return ""
        return history.patch(self.root, commit.id, *paths, renames=False)

    def check(self) -> list[Problem]:
        return self._visible_problems(super().check())

    def trouble(self) -> list[str]:
        return super().trouble() if self.caller.sees_all else []

    def source(self, id: str) -> tuple[str, str]:
        text, version = super().source(self.readable().get(id).id)
        if not self.caller.sees_all and self.visibility.names_hidden(text):
            raise Forbidden("only an admin can open this note's file")
        return text, version

    def doctor(self) -> Any:
        self.require_admin("examine the installation")
        return super().doctor()

    def visible_where(self) -> tuple[str, list[object]]:
        """A condition on `notes n` that only what the caller may see passes, with its parameters."""
        return ("1", []) if self.caller.sees_all else self.visibility.condition()

    def _owns(self, trace: Mapping[str, Any]) -> bool:
        return self.caller.sees_all or trace.get("scope", {}).get("caller") == self.name

    def _told(self, trace: Mapping[str, Any]) -> dict[str, Any]:
        """The parsed query says which of its words are tags and entities, of any note at all."""
        return dict(trace) if self.caller.sees_all else {**trace, "parsed": {}}

    def _visible_problems(self, problems: list[Problem]) -> list[Problem]:
        if self.caller.sees_all:
            return problems
        paths = {problem.path for problem in problems}
        shown = {note.path for note in self.index.notes(where=f"n.path {AMONG}", values=[among(paths)])}
        shown -= self.visibility.hidden_paths(paths)
        return [each for each in problems if each.path in shown and not self.visibility.names_hidden(each.message)]
