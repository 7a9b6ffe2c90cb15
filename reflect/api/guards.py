"""Guards and outcomes: listing, trying, setting and replaying guards, and whether each lesson worked."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from reflect.errors import InvalidInput
from reflect.guard import snoozes
from reflect.guard.changing import changes_for
from reflect.guard.draft.from_correction import draft_guard
from reflect.guard.enforcing import Enforcer
from reflect.guard.live import LiveSubject
from reflect.guard.replay.results import Replay
from reflect.guard.sentence import describe, sentence
from reflect.guard.trying import try_call
from reflect.learn.shortlist import Shortlist
from reflect.model.call import FileWrite, ToolCall
from reflect.model.dates import format_time
from reflect.model.guard import Guard
from reflect.model.note import Note
from reflect.model.problem import Problem
from reflect.reports.replay import replay_history, replay_transcripts
from reflect.reports.stats import outcomes
from reflect.reports.stats import suggestions as stats_suggestions
from reflect.reports.stats import weekly as stats_weekly
from reflect.reports.stats.outcomes import Lesson
from reflect.reports.stats.suggestions import Suggestion
from reflect.state import trust
from reflect.state.activity import Activity, Event
from reflect.state.turn_log import open_turn_log
from reflect.store import clock
from reflect.store.projects.identity import Project, identify, switched_off

if TYPE_CHECKING:
    from reflect.workspace import Workspace
    from reflect.workspace.transaction import Saved

# Inside `Guards`, the name `list` is its method.
Rows = list[dict[str, Any]]
Suggestions = list[Suggestion]
Problems = list[Problem]
OneOrMore = str | Sequence[str]
Replays = dict[str, Replay]


class Guards:
    """Guards and outcomes, as `kb.guards`. A pattern is named by its id, or a unique start or end of that."""

    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace
        self._activity = Activity(str(workspace.root))

    def list(self) -> Rows:
        """Every guard that is not superseded or expired. `idle` says why one does nothing here, if so."""
        rows = []
        for mount, note in self._patterns():
            if note.guard and note.status not in ("superseded", "expired"):
                until = snoozes.snoozed(mount.root).get(note.id)
                rows.append(
                    {
                        **{name: getattr(note, name) for name in ("id", "title", "project", "status", "accepted")},
                        "origin": mount.origin,
                        "guard": note.guard.to_fields(),
                        "description": describe(note.guard),
                        "sentence": sentence(note.guard if note.accepted else note.guard._replace(action="watch")),
                        "action": note.guard.action if note.accepted else "watch",
                        "snoozed_until": until and format_time(until),
                        "idle": self._why_idle(mount, note) or (until and f"snoozed until {format_time(until)}"),
                    }
                )
        return rows

    def test(
        self, command: str | None = None, *, path: str | None = None, content: str = "", finish: bool = False
    ) -> dict[str, Any]:
        """What the guards would do about a command, or about writing `content` to `path`. Nothing is run or counted.

        It is taken for a session's first call. `finish` tries the end of the turn after it.
        """
        call = ToolCall("test", command, (FileWrite(path or "example", content),) if path or content else ())
        subject, problems = LiveSubject(call, self._workspace.cwd, self._workspace.project), [*self.left_out()]
        enforcer = self._enforcer(subject.places())
        rows = [] if switched_off(self._workspace.cwd) else try_call(enforcer, subject, problems.append, finish=finish)
        return {"action": rows[0]["action"] if rows else None, "matches": rows, "problems": problems}

    def set(
        self,
        id: str,
        action: str | None = None,
        *,
        command: OneOrMore | None = None,
        path: OneOrMore | None = None,
        content: OneOrMore | None = None,
        finish: bool = False,
        branch: OneOrMore | None = None,
        changed: OneOrMore | None = None,
        text: OneOrMore | None = None,
        unless_ran: OneOrMore | None = None,
        unless_changed: OneOrMore | None = None,
        unless_text: OneOrMore | None = None,
        unless_used: OneOrMore | None = None,
        instead: str | None = None,
        exceptions: OneOrMore = (),
        drop: OneOrMore = (),
        dry_run: bool = False,
    ) -> "Saved":
        """Gives a pattern a guard or changes its guard, and accepts the pattern. What is not given stays as it is.

        `action` is `watch`, `warn` or `block`, or `off` to remove the guard. `exceptions` are added to `except`.
        `drop` names the parts to take out.
        """
        note = self._own_pattern(id)
        trigger = {"command": command, "path": path, "content": content, "finish": finish}
        conditions = {"branch": branch, "changed": changed, "text": text}
        unless = {"ran": unless_ran, "changed": unless_changed, "text": unless_text, "used": unless_used}
        parts = trigger | conditions | {f"unless-{name}": value for name, value in unless.items()}
        parts |= {"instead": instead, "except": exceptions}
        return self._update(note, changes_for(note, action, parts, drop), dry_run)

    def snooze(self, id: str, duration: str = "1h", *, dry_run: bool = False) -> dict[str, Any]:
        """Switches a guard off on this machine for a time such as `30m`, `2h` or `1w`. `off` ends that."""
        self._require_person()
        note, length = self._workspace.get(id), snoozes.parse_duration(duration)
        guard, until = _guard_of(note), clock.now() + length
        if not dry_run:
            for root in {mount.root for mount, other in self._patterns() if other.id == note.id}:
                snoozes.snooze(root, note.id, until)
            self._activity.record([Event("snoozed", note.id, detail=guard.action)] if length else [])
        return {"id": note.id, "snoozed_until": format_time(until) if length else None, "dry_run": dry_run}

    def replay(
        self, id: str, paths: Sequence[str | os.PathLike[str]] = (), *, all_projects: bool = False
    ) -> dict[str, Any]:
        """The past calls that a guard matches: in these transcripts or, given none, in all that were learned from."""
        guard = _guard_of(note := self._workspace.get(id))
        lesson = next(each for each in self._lessons() if each.note.id == note.id)
        trial = lesson.replay(guard, all_projects=all_projects)
        if paths:
            replay_transcripts([os.fspath(path) for path in paths], trial)
        else:
            self._run([trial])
        return trial.to_json()

    def trials(self, guards: Mapping[str, Guard], turns: Sequence[str] = ()) -> Replays:
        """Replays guards for the patterns with these ids, and the guard that each of these pending turns would get."""
        trials = [lesson.replay(guards[lesson.note.id]) for lesson in self._lessons() if lesson.note.id in guards]
        with open_turn_log(str(self._workspace.root)) as log:
            for said in (ranked.said for ranked in Shortlist(log).by_id(turns).values()):
                if guard := draft_guard(said.text, said.before, said.after, said.root):
                    place = (said.session, said.line)
                    trials.append(Replay(said.id, guard, said.project, said.at, [place], place))
        self._run(trials)
        return {trial.id: trial for trial in trials}

    def stats(self) -> Rows:
        """For each pattern that is not superseded or expired: did it work?"""
        taught = [lesson for lesson in self._lessons() if lesson.note.status not in ("superseded", "expired")]
        trials = [lesson.replay(lesson.note.guard) for lesson in taught if lesson.note.guard]
        self._run(trials)
        return outcomes.outcomes(taught, trials, self._activity.events(outcomes.COUNTED))

    def weekly(self, weeks: int = 12) -> Rows:
        """Repeated corrections per hundred turns, for each of the last `weeks` weeks, oldest first."""
        if weeks < 1:
            raise InvalidInput(f"the number of weeks is {weeks}; it must be 1 or more")
        taught = self._lessons()
        with open_turn_log(str(self._workspace.root)) as log:
            return stats_weekly.weekly(taught, log, weeks)

    def suggestions(self) -> Suggestions:
        """What the outcomes say should change about this knowledge base's own lessons. See `take` and `dismiss`."""
        index = self._workspace.readable()
        taught = outcomes.lessons(index, index.notes("pattern", status="active"))
        with open_turn_log(str(self._workspace.root)) as log:
            roots = [*sorted(log.project_roots()), self._workspace.project.root] if taught else []
            folders = {name: root for root in roots if os.path.isdir(root) for name in identify(root).names}
            events = self._activity.events(stats_suggestions.HEEDED)
            draft = partial(self._draft, Shortlist(log))
            return stats_suggestions.suggest(taught, events, clock.now(), draft, lambda n: folders.get(n.project or ""))

    def take(self, suggestion: Suggestion, *, dry_run: bool = False) -> "Saved":
        """Makes the change that was suggested."""
        if not suggestion.changes:
            raise InvalidInput(f"there is no one change for this: {suggestion.why}", suggestion.offer)
        return self._update(self._own_pattern(suggestion.id), suggestion.changes, dry_run)

    def dismiss(self, suggestion: Suggestion) -> None:
        """Turns a suggestion down. It is not offered again until there is a new reason for it."""
        self._require_person()
        self._activity.record([Event("dismissed", suggestion.id, detail=suggestion.key)])

    def check_changes(self, revisions: str | None = None) -> Problems:
        """Applies the guards on files and commits to what is staged, or to a range such as `main..HEAD`."""
        from reflect.guard.commits import check_changes

        self._workspace.store.require_folder()
        return [] if switched_off(self._workspace.cwd) else check_changes(self._enforcer(), revisions)

    def left_out(self) -> Iterator[str]:
        """Why guards that one might expect here are not in force."""
        if switched_off(self._workspace.cwd):
            yield "a .noreflect marker switches the guards off in this folder"
        for mount in self._workspace.mounts():
            if not mount.trusted:
                yield f"the guards of {mount.root} are left out until `reflect trust` is run on it, or --kb names it"

    def prepare(self) -> None:
        """Compiles the guards now, so that the next tool call need not."""
        for cache, rules in self._enforcer().caches:
            cache.grounds(rules)

    def _enforcer(self, places: Sequence[Project] = ()) -> Enforcer:
        workspace = self._workspace

        def mounts_in(place: Project) -> Sequence[trust.Mount]:
            return trust.mounts(str(workspace.root), workspace.named, place, workspace.store.settings, workspace.cwd)

        return Enforcer(mounts_in, places or [workspace.project], [workspace.store.settings.agent])

    def _patterns(self) -> Iterator[tuple[trust.Mount, Note]]:
        mounts = {mount.root: mount for mount in self._workspace.mounts()}
        for index in (source.index for source in self._workspace.sources()):
            yield from ((mounts[str(index.store.root)], note) for note in index.notes("pattern"))

    def _lessons(self) -> Sequence[Lesson]:
        indexes = [source.index for source in reversed(self._workspace.sources())]
        found = {each.note.id: each for index in indexes for each in outcomes.lessons(index, index.notes("pattern"))}
        return [found[name] for name in sorted(found)]

    def _run(self, trials: Sequence[Replay]) -> None:
        replay_history(str(self._workspace.root), trials)

    def _draft(self, shortlist: Shortlist, lesson: Lesson) -> Guard | None:
        if lesson.note.guard:
            return lesson.note.guard._replace(action="watch")
        entries = (entry for note in lesson.said for entry in self._workspace.index.entries("learn", about=note.id))
        spoken = [each.said for each in shortlist.by_id(turn for e in entries for turn in e.evidence).values()]
        drafts = (draft_guard(said.text, said.before, said.after, said.root) for said in reversed(spoken))
        return next(filter(None, drafts), None) or draft_guard(lesson.note.title, (), ())

    def _why_idle(self, mount: trust.Mount, note: Note) -> str | None:
        if note.status != "active":
            return note.status
        if not mount.approves(note.fingerprint):
            return "waits for `reflect trust`" if mount.trusted else "not trusted"
        if note.project and note.project not in self._workspace.project.names:
            return f"only in {note.project}"
        own_context = f"agent:{self._workspace.store.settings.agent}"
        if (note.context or "").startswith("agent:") and note.context != own_context:
            return f"only for {note.context}"
        return "switched off by .noreflect" if switched_off(self._workspace.cwd) else None

    def _require_person(self) -> None:
        if self._workspace.by != "person":
            raise InvalidInput("only the person can raise, lower or snooze a guard", "Ask them to do it.")

    def _own_pattern(self, id: str) -> Note:
        self._require_person()
        note = self._workspace.get(id)
        if note.id not in self._workspace.index.by_id([note.id]):
            remedy = "Name that one with --kb, or snooze the guard on this machine."
            raise InvalidInput(f"{note.id} is in another knowledge base than the one that is written to", remedy)
        return note

    def _update(self, note: Note, changes: Mapping[str, object], dry_run: bool) -> "Saved":
        from reflect.learn.editing import set_fields

        accepting = {} if note.accepted else {"accepted": True}
        saved = set_fields(self._workspace, note.id, {**changes, **accepting}, dry_run=dry_run)
        if not dry_run:
            self.prepare()
        return saved


def _guard_of(note: Note) -> Guard:
    if note.guard is None or note.kind != "pattern":
        remedy = f"A pattern gets one with `reflect guard set {note.id} warn --command …`, --path or --content."
        raise InvalidInput(f"{note.id} has no guard: it is advice", remedy)
    return note.guard
