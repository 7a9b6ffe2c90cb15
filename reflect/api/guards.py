"""Guards and outcomes: listing, trying, setting and replaying guards, and whether each lesson worked."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from reflect.errors import InvalidInput
from reflect.guard import in_workspace
from reflect.guard.changing import changes_for
from reflect.guard.replay.results import Replay
from reflect.guard.trying import try_call
from reflect.learn.arming import change_and_accept, own_pattern
from reflect.model.call import FileWrite, ToolCall
from reflect.model.guard import Guard
from reflect.model.problem import Problem
from reflect.reports.replay import replay_guards, replay_pattern
from reflect.reports.stats import gathering
from reflect.reports.stats.suggestions import Suggestion
from reflect.state.activity import Activity, Event
from reflect.store.projects.identity import switched_off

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
        return in_workspace.listing(self._workspace)

    def test(
        self, command: str | None = None, *, path: str | None = None, content: str = "", finish: bool = False
    ) -> dict[str, Any]:
        """What the guards would do about a command, or about writing `content` to `path`. Nothing is run or counted.

        It is taken for a session's first call. `finish` tries the end of the turn after it.
        """
        call = ToolCall("test", command, (FileWrite(path or "example", content),) if path or content else ())
        return try_call(self._workspace, call, finish=finish)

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
        note = own_pattern(self._workspace, id)
        trigger = {"command": command, "path": path, "content": content, "finish": finish}
        conditions = {"branch": branch, "changed": changed, "text": text}
        unless = {"ran": unless_ran, "changed": unless_changed, "text": unless_text, "used": unless_used}
        parts = trigger | conditions | {f"unless-{name}": value for name, value in unless.items()}
        parts |= {"instead": instead, "except": exceptions}
        return change_and_accept(self._workspace, note, changes_for(note, action, parts, drop), dry_run=dry_run)

    def from_rule(self, rule: str, action: str = "warn", *, text: str | None = None, dry_run: bool = False) -> "Saved":
        """Turns a rule, named as `CLAUDE.md:12`, into a guard that holds for as long as that file has the rule.

        `text` is what an audit showed for that line. If it has another by now, nothing is changed.
        """
        from reflect.reports.audit.broken import guard_rule

        saved = guard_rule(self._workspace, rule, action, text=text, dry_run=dry_run)
        if not dry_run:
            self.prepare()
        return saved

    def snooze(self, id: str, duration: str = "1h", *, dry_run: bool = False) -> dict[str, Any]:
        """Switches a guard off on this machine for a time such as `30m`, `2h` or `1w`. `off` ends that."""
        return in_workspace.snooze(self._workspace, id, duration, dry_run=dry_run)

    def replay(
        self, id: str, paths: Sequence[str | os.PathLike[str]] = (), *, all_projects: bool = False
    ) -> dict[str, Any]:
        """The past calls that a guard matches: in these transcripts or, given none, in all that were learned from."""
        return replay_pattern(
            self._workspace, id, [os.fspath(path) for path in paths], all_projects=all_projects
        ).to_json()

    def trials(self, guards: Mapping[str, Guard]) -> Replays:
        """Replays guards for the patterns with these ids."""
        return replay_guards(self._workspace, guards)

    def stats(self) -> Rows:
        """For each pattern that is not superseded or expired: did it work?"""
        return gathering.outcome_rows(self._workspace)

    def skills(self) -> Rows:
        """For each accepted skill: how often it was `used`, and how often its job was still asked for `by_hand`."""
        return gathering.skill_rows(self._workspace)

    def weekly(self, weeks: int = 12) -> Rows:
        """Repeated corrections per hundred turns, for each of the last `weeks` weeks, oldest first."""
        return gathering.weekly_rows(self._workspace, weeks)

    def suggestions(self) -> Suggestions:
        """What the outcomes say should change about this knowledge base's own lessons. See `take` and `dismiss`."""
        return gathering.open_suggestions(self._workspace)

    def take(self, suggestion: Suggestion, *, dry_run: bool = False) -> "Saved":
        """Makes the change that was suggested."""
        if not suggestion.changes:
            raise InvalidInput(f"there is no one change for this: {suggestion.why}", suggestion.offer)
        note = own_pattern(self._workspace, suggestion.id)
        return change_and_accept(self._workspace, note, suggestion.changes, dry_run=dry_run)

    def dismiss(self, suggestion: Suggestion) -> None:
        """Turns a suggestion down. It is not offered again until there is a new reason for it."""
        in_workspace.require_person(self._workspace)
        self._activity.record([Event("dismissed", suggestion.id, detail=suggestion.key)])

    def check_changes(self, revisions: str | None = None) -> Problems:
        """Applies the guards on files and commits to what is staged, or to a range such as `main..HEAD`."""
        from reflect.guard.commits import check_changes

        self._workspace.store.require_folder()
        if switched_off(self._workspace.cwd):
            return []
        return check_changes(in_workspace.enforcer_of(self._workspace), revisions)

    def left_out(self) -> Iterator[str]:
        """Why guards that one might expect here are not in force."""
        return in_workspace.left_out(self._workspace)

    def prepare(self) -> None:
        """Compiles the guards now, so that the next tool call need not."""
        in_workspace.prepare(self._workspace)
