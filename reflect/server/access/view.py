"""All that a server's caller can do. What has no method here is closed to them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Literal

from reflect.api import KnowledgeBase
from reflect.api.review import Review
from reflect.errors import InvalidInput, NotFound
from reflect.guard.replay.results import Replay
from reflect.index.deleted import present_or_deleted
from reflect.index.index import Clock
from reflect.index.scope import Scope
from reflect.index.visibility import Reader
from reflect.learn import editing, pipeline
from reflect.learn.judge.in_session import PageToRead
from reflect.learn.report import Report
from reflect.learn.review.card import Card
from reflect.learn.review.deciding import require_waiting
from reflect.learn.review.proposals import Proposal
from reflect.learn.review.verdict import Verdict, parse_verdicts
from reflect.model.note import Note, kind_named
from reflect.model.problem import Problem
from reflect.recall.answering import for_display
from reflect.recall.ask import Answer, ask_and_count
from reflect.recall.endings import Ending
from reflect.recall.filters import ALL_PROJECTS, When, projects_named
from reflect.recall.last import last_sessions
from reflect.recall.request import Recall, Request
from reflect.server.access import mirroring, posted, write_rules
from reflect.server.access.caller import Caller, Forbidden
from reflect.server.access.disclosure import note_paths, visible_applied, visible_commits, visible_report
from reflect.server.access.remembering import remember_once, traced
from reflect.state.activity import KEPT_TRACES, Activity
from reflect.store.change import Change
from reflect.store.git import history
from reflect.store.git.history import Commit
from reflect.store.notes import notefile
from reflect.store.store import Applied
from reflect.workspace import Workspace
from reflect.workspace.transaction import Saved

_COMMITS_SEARCHED = 1000


@dataclass(frozen=True)
class Observers:
    """What the server does around one request's work."""

    around_write: Callable[[str], AbstractContextManager[object]]
    """Entered with the operation's name for every real write. The server times it, and pushes before it answers."""
    on_recall: Callable[[Mapping[str, Any]], object]
    """Told the trace of each recall."""
    on_report: Callable[[Report], object]
    """Told the whole report of each real run of learning or review."""
    trace_id: str | None
    """Of the request's span. It is kept in each new note's `source`."""


class CallerView:
    """A knowledge base as one caller may use it: what they cannot see is not there, and commits carry their name.

    A method that `KnowledgeBase` has too does the same, within the caller's rights.
    """

    def __init__(self, workspace: Workspace, caller: Caller, observers: Observers) -> None:
        """Cheap, and meant for one request. `workspace` hides nothing, and stays open."""
        self.caller = caller
        self._observers = observers
        by = "agent" if caller.role == "agent" else workspace.by
        self._whole = replace(workspace, by=by, name=caller.signature, remote=caller.name is not None)
        self._seen = self._whole
        if not caller.sees_all:
            index = workspace.index.seen_by(Reader(caller.name, caller.own_context))
            self._seen = replace(self._whole, index=index, remote=True)
        self._visibility = self._seen.index.visibility
        self._kb = KnowledgeBase.over(self._seen)

    def using(self, *, by: Literal["agent"]) -> "CallerView":
        """For the caller's agent, which sees what they see and vouches for nothing."""
        return CallerView(self._whole.using(by=by), self.caller, self._observers)

    def whole_workspace(self, what: str) -> Workspace:
        """For reports on everybody's notes. Nothing can be written through it, and only an admin gets it."""
        self._require_admin(what)
        return replace(self._whole, read_only=True)

    def guard_rule(self, rule: str, action: str, *, text: str, dry_run: bool) -> Applied:
        """Turns a rule of this machine's checkout into a guard, if its line still has this text."""
        if self._whole.remote or not self.caller.sees_all:
            raise Forbidden("only the person at this machine can turn its rules into guards")
        with self._writing("update", dry_run):
            return self._kb.guards.from_rule(rule, action, text=text, dry_run=dry_run).applied

    @property
    def current_project(self) -> str | None:
        return self._kb.current_project

    # Searching

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        budget: int | None = None,
        max_tokens: int | None = None,
        rerank: bool = False,
        as_printed: bool = False,
        counted: bool = True,
        **filters: Any,
    ) -> Recall:
        scope = self._scope(**filters)
        return self._search(Request(query, scope, limit, budget, max_tokens, as_printed, rerank, counted=counted))

    def recall_for_display(self, query: str, **options: Any) -> dict[str, Any]:
        return for_display(self._seen, self.recall, query, **options)

    def timeline(self, topic: str = "", limit: int = 30, *, counted: bool = True, **filters: Any) -> Recall:
        return self._search(Request(topic, self._scope(**filters), limit, timeline=True, counted=counted))

    def last(self, limit: int = 3, *, project: str | None = None) -> list[Ending]:
        return last_sessions(self._seen, self._scope(project=project), limit)

    def ask(self, question: str, **filters: Any) -> Answer:
        return ask_and_count(self._seen, question, partial(self.recall, **filters))

    def traces(self, limit: int = 20) -> list[dict[str, Any]]:
        """The caller's own, newest first: a query is as private as a note."""
        found = self._activity.traces(limit if self.caller.sees_all else KEPT_TRACES)
        return [self._told(trace) for trace in found if self._owns(trace)][:limit]

    def trace(self, id: str | None = None) -> dict[str, Any]:
        found = self._activity.trace(id) if id else next(iter(self.traces(1)), None)
        if found is None or not self._owns(found):
            raise NotFound(f"there is no trace {id or 'yet'}", "Each server keeps its own, and drops the oldest.")
        return self._told(found)

    # Reading

    def get(self, id: str) -> Note:
        return self._kb.get(id)

    def present_or_deleted(self, id: str) -> Note:
        """A note of this knowledge base or, if it has been deleted, its last committed version."""
        return present_or_deleted(self._seen.readable(), id)

    def titles(self, ids: Iterable[str]) -> dict[str, str]:
        """Of those of these notes that exist, here or in a knowledge base that is searched with this one."""
        wanted = list(ids)
        return {note.id: note.title for each in self._seen.sources() for note in each.index.by_id(wanted).values()}

    def holds(self, id: str) -> bool:
        """Whether a note is in this knowledge base, and not in a project's or a team's."""
        return bool(self._seen.readable().by_id([id]))

    def notes(self, kind: str) -> list[Note]:
        return self._kb.notes(kind)

    def page(self, kind: str, *, status: str, project: str, limit: int, offset: int) -> tuple[list[Note], int]:
        """Some of the notes, newest first, and their number. As in recall, a `project` has those of none too."""
        projects = projects_named(project or None)
        return self._seen.readable().page(kind and kind_named(kind), status, projects, limit, offset)

    def browse(self, clock: Clock, limit: int, offset: int, **filters: Any) -> tuple[list[Note], int]:
        """Some of the notes that pass a search's filters, latest first by one of the two clocks, and their number."""
        return self._seen.readable().page_in_scope(self._scope(**filters), clock, limit, offset)

    def counts(self) -> dict[str, dict[str, int]]:
        """How many notes there are of each kind and status."""
        return self._seen.readable().counts_by_status()

    def project_names(self) -> list[str]:
        """The projects that the caller's notes belong to."""
        return self._seen.readable().project_names()

    def stamp(self) -> str:
        """Changes when a note that the caller sees has changed."""
        return self._seen.readable().stamp()

    def why(self, id: str) -> dict[str, Any]:
        found = self._kb.why(id)
        if not self.caller.sees_all:
            found["history"] = [commit.to_json() for commit in self.log(found["id"], 50)]
            traces = map(self._activity.trace, found["use"]["traces"])
            found["use"]["traces"] = [trace["id"] for trace in traces if trace and self._owns(trace)]
        return found

    def source(self, id: str) -> tuple[str, str]:
        """A note's file as it stands, or its line of a JSONL file, and the version to pass to `rewrite`."""
        index = self._seen.readable()
        text, version = editing.source_text(index, index.get(id))
        if self._visibility and self._visibility.names_hidden(text):
            raise Forbidden("only an admin can open this note's file")
        return text, version

    def log(self, id: str | None = None, limit: int = 20) -> list[Commit]:
        if not self._visibility:
            return self._kb.log(id, limit)
        self._seen.readable()
        commits = self._kb.log(id, _COMMITS_SEARCHED)
        return list(islice(visible_commits(self._seen.root, commits, self._visibility, self.caller.signature), limit))

    def diff(self, commit: Commit, id: str | None = None) -> str:
        """The patch of a commit that `log` gave, for one note or all."""
        if id or self.caller.sees_all:
            return history.patch(self._seen.root, commit.id, self.present_or_deleted(id).path if id else ".")
        if not (paths := note_paths(commit.paths)):
            return ""
        return history.patch(self._seen.root, commit.id, *paths, renames=False)

    def check(self) -> list[Problem]:
        problems = self._kb.check()
        if not self._visibility:
            return problems
        paths = {problem.path for problem in problems}
        shown = {note.path for note in self._seen.index.notes_at(paths)} - self._visibility.hidden_paths(paths)
        return [each for each in problems if each.path in shown and not self._visibility.names_hidden(each.message)]

    def mirror_listing(self) -> mirroring.Listing:
        """The version of each file of the caller's mirror."""
        return mirroring.listing(self._seen.readable())

    def mirror_files(self, paths: Sequence[str]) -> dict[str, str]:
        """The text of these files of the mirror."""
        return mirroring.files(self._seen.readable(), paths, lambda id: self.source(id)[0])

    # Changing notes

    def remember(self, text: str, **fields: Any) -> Saved:
        return self.remember_many([{"text": text, **fields}])[0]

    def remember_many(self, memories: Iterable[Mapping[str, Any]], *, dry_run: bool = False) -> list[Saved]:
        with self._writing("remember", dry_run):
            owned = [write_rules.owned(self.caller, memory) for memory in memories]
            notes = remember_once(self._seen, owned, self._observers.trace_id, dry_run=dry_run)
        applied = self._shown_applied(notes[0].applied) if notes else Applied()
        return [replace(note, applied=applied) for note in notes]

    def correct(self, id: str, text: str, *, occurred_at: When | None = None, dry_run: bool = False) -> Saved:
        """Sent twice, it gives the same note twice."""
        with self._writing("correct", dry_run):
            index = self._seen.readable()
            old = index.get(id)
            newer_id = old.standing.superseded_by or ""
            newer = index.by_id([newer_id]).get(newer_id)
            if newer and newer.text.removeprefix("# ") == text.strip():
                return Saved(**vars(newer), applied=Applied(dry_run=dry_run))
            owner = old.author or (None if self.caller.sees_all else self.caller.name)
            fields = traced({"occurred_at": occurred_at}, self._observers.trace_id)
            return self._shown(editing.correct(replace(self._seen, owner=owner), old.id, text, fields, dry_run=dry_run))

    def forget(self, id: str, *, dry_run: bool = False) -> Saved:
        with self._writing("forget", dry_run):
            return self._shown(self._kb.forget(id, dry_run=dry_run))

    def update(self, id: str, fields: Mapping[str, object], *, dry_run: bool = False) -> Saved:
        with self._writing("update", dry_run):
            if not self.caller.sees_all:
                index = self._seen.readable()
                old = index.get(id)
                write_rules.require_same_reach(index, old, Change(self._seen.root, "").set_fields(old, fields))
            return self._shown(self._kb.update(id, fields, dry_run=dry_run))

    def rewrite(self, id: str, text: str, version: str, *, dry_run: bool = False) -> Saved:
        """Replaces what `source` gave. Raises `Conflict` if that has changed in the meantime."""
        with self._writing("rewrite", dry_run):
            if not self.caller.sees_all:
                self.source(id)
                old = self._seen.index.get(id)
                line = " ".join(text.split()) if old.line else text
                for new in notefile.parse_file(old.path, line.encode("utf-8", "replace"), old.line or 1).notes:
                    write_rules.require_same_reach(self._seen.index, old, new)
            return self._shown(editing.rewrite(self._seen, id, text, version, dry_run=dry_run))

    def undo(self, named: str | None = None, *, dry_run: bool = False) -> tuple[Commit, Applied]:
        """The caller's own last change, or the one of theirs in this commit."""
        with self._writing("undo", dry_run):
            commit, applied = self._kb.undo(named, dry_run=dry_run)
        if self.caller.sees_all:
            return commit, applied
        applied = self._shown_applied(applied)
        paths = tuple(path for path in note_paths(commit.paths) if path in applied.paths)
        return replace(commit, body="", paths=paths), applied

    # Learning and review. They use the whole index, or hidden evidence would pass for deleted.

    def learn_messages(
        self, session: str, messages: Sequence[Mapping[str, Any]], *, project: str | None = None, dry_run: bool = False
    ) -> Report:
        """Learns from a plain transcript. Its lessons are the team's; its other turns stay the caller's."""
        with self._writing("learn", dry_run):
            report = posted.learn_posted(self._whole, self.caller, session, messages, project, dry_run=dry_run)
        return self._reported(report)

    def pending(self, limit: int | None = 20, *, project: str | None = None) -> list[dict[str, Any]]:
        """The turns of the transcripts that the caller has posted."""
        turns = KnowledgeBase.over(self._whole).pending(limit if self.caller.sees_all and not project else None)
        if names := projects_named(project or None):
            turns = [turn for turn in turns if turn["project"] in (None, *names)]
        if not self.caller.sees_all:
            turns = posted.own_turns(self.caller, turns)
        return turns[:limit]

    def proposals(self) -> list[Proposal]:
        return self._kb.proposals()

    def cards(self, limit: int, without: Collection[str] = ()) -> tuple[list[Card], int]:
        """The first cards of the review, apart from some, and how many wait apart from those."""
        queue = self._review.queue()
        cards = [card for card in queue.cards() if card.id not in without]
        return [queue.complete(card) for card in cards[:limit]], len(cards)

    def cards_by_id(self, ids: Sequence[str]) -> dict[str, Card]:
        """Those of these that still wait."""
        return self._review.queue().by_id(ids)

    def replays(self, ids: Sequence[str]) -> dict[str, Replay]:
        """Of these cards' guards. They show everybody's calls, so only an admin gets any."""
        return self._review.replays(list(self.cards_by_id(ids).values()))

    def nearest_lessons(self, id: str, search: str) -> list[Note]:
        """Those that a card could be merged into."""
        queue = self._review.queue()
        card = queue.by_id([id]).get(id)
        return queue.in_force.nearest(card.text, card.project, card.note, search) if card else []

    def opposites(self, verdict: Verdict) -> list[Note]:
        """The lessons in force that a verdict on a card would contradict."""
        return self._review.opposites(verdict)

    def review(self, verdicts: object, *, dry_run: bool = False) -> Report:
        parsed, turns = parse_verdicts(verdicts), []
        with self._writing("review", dry_run):
            if self._visibility:
                cards = self.cards_by_id([each.id for each in parsed])
                for each in (each for each in parsed if each.seen):
                    require_waiting(cards.get(each.id), each)
                turns = [turn["id"] for turn in self.pending(None)] + [key for key in cards if not cards[key].note]
                names = {name for each in parsed for name in (each.id, each.same_as, each.replaces) if name}
                if unknown := sorted(names - {*turns} - self._visibility.visible(names)):
                    raise InvalidInput(f"{unknown[0]!r} is no pending turn and no note")
                write_rules.require_one_context(self._seen.index, parsed, turns)
            report = self._review.decide(parsed, pipeline.Run(dry_run=dry_run), self._whole)
        return self._reported(report, turns)

    def next_page(self) -> PageToRead | None:
        self._require_this_machine("read its sessions")
        return self._kb.next_page()

    def answer_page(self, page: str, answer: object, *, dry_run: bool = False) -> Report:
        with self._writing("learn", dry_run):
            self._require_this_machine("read its sessions")
            return self._kb.answer_page(page, answer, dry_run=dry_run)

    @property
    def _review(self) -> Review:
        return Review(self._seen, None if self.caller.sees_all else partial(posted.is_own_session, self.caller))

    @property
    def _activity(self) -> Activity:
        return Activity(str(self._whole.root))

    def _require_admin(self, what: str) -> None:
        if not self.caller.sees_all:
            raise Forbidden(f"only an admin can {what}")

    def _require_this_machine(self, what: str) -> None:
        if self.caller.name is not None:
            raise Forbidden(f"only the person at the server can {what}")

    @contextmanager
    def _writing(self, operation: str, dry_run: bool) -> Iterator[None]:
        """Around every operation that writes. It refuses a read-only token."""
        if self.caller.read_only:
            raise Forbidden("this token is read-only")
        with nullcontext() if dry_run else self._observers.around_write(operation):
            yield

    def _scope(self, *, project: str | None = None, **filters: Any) -> Scope:
        """A project is only ever a name here, never a folder to look at. Without one, every project answers."""
        scope = self._kb.scope(project=ALL_PROJECTS, **filters)
        return replace(scope, projects=projects_named(project), caller=self.caller.signature)

    def _search(self, request: Request) -> Recall:
        found = self._kb.search(request)
        self._observers.on_recall(found.explanation)
        if self.caller.sees_all:
            return found
        # After its colon, a notice gives a cause: the server's paths, or a count that takes in hidden notes.
        notices = tuple(dict.fromkeys(notice.partition(": ")[0] for notice in found.notices))
        return replace(found, explanation=self._told(found.explanation), notices=notices)

    def _owns(self, trace: Mapping[str, Any]) -> bool:
        return self.caller.sees_all or trace.get("scope", {}).get("caller") == self.caller.signature

    def _told(self, trace: Mapping[str, Any]) -> dict[str, Any]:
        """The parsed query says which of its words are tags and entities, of any note at all."""
        return dict(trace) if self.caller.sees_all else {**trace, "parsed": {}}

    def _shown_applied(self, applied: Applied) -> Applied:
        return visible_applied(applied, self._visibility) if self._visibility else applied

    def _shown(self, saved: Saved) -> Saved:
        return replace(saved, applied=self._shown_applied(saved.applied))

    def _reported(self, report: Report, turns: Sequence[str] = ()) -> Report:
        if not report.applied.dry_run:
            self._observers.on_report(report)
        if not self._visibility:
            return report
        shown = visible_report(report, self._visibility, turns)
        shown.pending, shown.proposals = len(self.pending(None)), len(self.proposals())
        return shown
