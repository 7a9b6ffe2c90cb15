"""A project's past sessions, with those that have not been learned from yet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from reflect.guard.draft.inventory import Inventory, take_inventory
from reflect.guard.replay.timeline import is_sub_agent, logged_sessions
from reflect.learn import intake
from reflect.learn.report import Report
from reflect.model.turn import Turn
from reflect.state.turn_log import Part, open_turn_log
from reflect.store.git.working_tree import tracked
from reflect.store.locks import Busy, locked
from reflect.workspace import Workspace


class History:
    """Read once, for all stages of an audit."""

    def __init__(self, workspace: Workspace, *, read_new: bool) -> None:
        """New transcripts are read into the log, which is then rolled back: `learn` finds everything as it was."""
        self._project = workspace.project
        with open_turn_log(str(workspace.root)) as log:
            # A run of learning may hold the log for many minutes. It is reading the same transcripts.
            with suppress(Busy), locked(workspace.store.state_folder / "learn", "learning", timeout=0):
                transcripts = list(intake.swept(log, self._project)) if read_new else []
                intake.Intake(log, Report(), self._project).read(transcripts, workspace.index.progress, dry_run=True)
            self.sessions: list[list[Part]] = list(logged_sessions(log, self._project.name))
            log.database.rollback()

    @cached_property
    def inventory(self) -> Inventory:
        return take_inventory(self.sessions, sorted(tracked(Path(self._project.root))))

    @property
    def hosts(self) -> list[str]:
        """Of each session."""
        return [parts[0].session.host for parts in self.sessions if parts]

    def typed_turns(self) -> Iterator[tuple[Part, Turn]]:
        """What the person typed, once, however many resumed sessions repeat it."""
        seen = set[object]()
        for part in (part for parts in self.sessions for part in parts):
            if is_sub_agent(part) or (part.session.headless and part.swept):
                continue
            for turn in part.turns:
                if turn.role == "user" and (key := (turn.at or part.session.id, turn.text)) not in seen:
                    seen.add(key)
                    yield part, turn

    @cached_property
    def of_sub_agents(self) -> set[str]:
        """The ids of their sessions."""
        return {part.session.id for parts in self.sessions for part in parts if is_sub_agent(part)}

    def prompt_before(self, source: dict[str, Any]) -> str:
        """What the person had last typed, at this place in a transcript."""
        earlier = [
            turn for turn in self._prompts.get((source["file"], source["session"]), ()) if turn.line <= source["line"]
        ]
        return earlier[-1].text if earlier else ""

    @cached_property
    def _prompts(self) -> dict[tuple[str, str], Sequence[Turn]]:
        parts = (part for parts in self.sessions for part in parts)
        return {(part.file, part.session.id): [turn for turn in part.turns if turn.role == "user"] for part in parts}
