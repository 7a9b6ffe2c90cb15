"""`CallerView` itself, with learning and review as one caller may use them."""

import json
import ntpath
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reflect.errors import InvalidInput
from reflect.learn.report import Report
from reflect.model.note import digest
from reflect.server.access.caller import Forbidden
from reflect.server.access.disclosure import visible_report
from reflect.server.access.signing import signing
from reflect.server.access.writes import Writes
from reflect.store.locks import locked
from reflect.store.projects.identity import normalise_remote
from reflect.text.strings import slug


class CallerView(Writes):
    """A `KnowledgeBase` as one caller may use it: what they cannot see is not there, and commits carry their name."""

    on_report: Callable[[Report], object] | None = None
    """Told the whole report of each real run of learning or review."""

    def learn_messages(
        self, session: str, messages: Sequence[Mapping[str, Any]], *, project: str | None = None, dry_run: bool = False
    ) -> Report:
        """Learns from a plain transcript. Its lessons are the team's; its other turns stay the caller's."""
        from reflect.learn.pipeline import Run, learn

        if project and (os.path.isabs(project) or ntpath.isabs(project)):
            raise InvalidInput(f"{project!r} is a folder", "Give the project's name, such as github.com/acme/api.")
        # A relative `cwd` is taken as a name, so nothing on this machine is looked at.
        lines = [json.dumps({**message, "cwd": project}) + "\n" for message in messages]
        name = f"{self._sessions_start}{slug(session, 40)}-{digest(session, length=4)}"
        file = self.store.state_folder / "posted" / f"{name}.jsonl"
        with self.writing("learn", dry_run), locked(self.store.state_folder / "posting", "learning"):
            self.writable(dry_run=dry_run)
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                file.write_text("".join(lines), encoding="utf-8")
                run = Run(paths=[file], episodes=self.caller.name is None and self.keeps_episodes, dry_run=dry_run)
                report = learn(signing(self.whole.index, self.name), run)
            finally:
                file.unlink(missing_ok=True)  # It is not redacted.
        report.problems = [replace(problem, path=session) for problem in report.problems]
        return self._reported(report)

    def pending(self, limit: int | None = 20, *, project: str | None = None) -> list[dict[str, Any]]:
        """The turns of the transcripts that the caller has posted."""
        turns = self.whole.pending(limit if self.caller.sees_all and not project else None)
        if project and project != "*":
            turns = [turn for turn in turns if turn["project"] in (None, project, normalise_remote(project))]
        if self.caller.sees_all:
            return turns[:limit]
        turns = [turn for turn in turns if turn["source"]["session"].startswith(self._sessions_start)]
        own = {turn["id"] for turn in turns}
        for turn in turns:
            del turn["source"]["file"]
            turn["repeat_of"] = turn["repeat_of"] if turn["repeat_of"] in own else None
        return turns[:limit]

    def review(self, verdicts: object, *, branch: str | None = None, dry_run: bool = False) -> Report:
        from reflect.learn.pipeline import Run, review
        from reflect.learn.review.verdicts import parse_verdicts

        parsed = parse_verdicts(verdicts)
        with self.writing("review", dry_run):
            names = {name for each in parsed for name in (each.id, each.same_as, each.replaces) if name}
            turns = [] if self.caller.sees_all else [turn["id"] for turn in self.pending(None)]
            if not self.caller.sees_all:
                if branch:
                    raise Forbidden("only an admin can write to a branch")
                if unknown := sorted(names - {*turns} - self.visibility.visible(names)):
                    raise InvalidInput(f"{unknown[0]!r} is no pending turn and no note")
                self._require_one_context(parsed, turns)
            # With the whole index: learning would take hidden evidence for deleted, and retire what rests on it.
            index = signing(self.whole.writable(dry_run=dry_run), self.name)
            report = review(index, parsed, Run(dry_run=dry_run, branch=branch), by=self.by, name=self.name)
        return self._reported(report, turns)

    def learn(self, *paths: Any, **options: Any) -> Report:
        self._require_this_machine("learn from its transcripts")
        return super().learn(*paths, **options)

    def next_page(self, **options: Any) -> Any:
        self._require_this_machine("read its sessions")
        return super().next_page(**options)

    def answer_page(self, *arguments: Any, **options: Any) -> Report:
        with self.writing("learn", options.get("dry_run", False)):
            self._require_this_machine("read its sessions")
            return super().answer_page(*arguments, **options)

    def ingest(self, *paths: Any, **options: Any) -> Any:
        self._require_this_machine("ingest its files")
        return super().ingest(*paths, **options)

    def plan_purge(self, *names: Any, **options: Any) -> Any:
        self._require_this_machine("rewrite history")
        return super().plan_purge(*names, **options)

    def reindex(self, *, rebuild: bool = False) -> dict[str, Any]:
        self.require_admin("rebuild the index")
        return super().reindex(rebuild=rebuild)

    @property
    def _sessions_start(self) -> str:
        """No name holds a dot, so this is the start of no other caller's sessions."""
        return f"{self.name.replace(':', '.')}.." if self.name else ""

    def _require_this_machine(self, what: str) -> None:
        if self.caller.name is not None:
            raise Forbidden(f"only the person at the server can {what}")

    def _require_one_context(self, verdicts: Sequence[Any], turns: Sequence[str]) -> None:
        """Merging a private lesson with the team's would put its words, or its id, before the team."""
        for verdict in verdicts:
            names = [name for name in (verdict.id, verdict.same_as, verdict.replaces) if name]
            contexts = {note.context or "team" for note in self.index.by_id(names).values()}
            if len(contexts | {"team" for name in names if name in turns}) > 1:
                raise InvalidInput(f"the verdict on {verdict.id} links notes of different contexts")

    def _reported(self, report: Report, turns: Sequence[str] = ()) -> Report:
        if self.on_report and not report.applied.dry_run:
            self.on_report(report)
        if self.caller.sees_all:
            return report
        shown = visible_report(report, self.visibility, turns)
        shown.pending, shown.proposals = len(self.pending(None)), len(self.proposals())
        return shown
