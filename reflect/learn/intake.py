"""The filter stage: finds transcripts, reads what is new in them, and puts the turns in the log."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from reflect.errors import InvalidInput
from reflect.hosts.transcripts import Cursor, UnknownFormat, find_transcripts, read_transcript, stamp, walk_transcripts
from reflect.hosts.transcripts.results import Reading
from reflect.index.reconcile import Progress
from reflect.learn.projects.attribution import Attributor
from reflect.learn.projects.backfill import backfill_clues
from reflect.learn.projects.clues import Clues
from reflect.learn.projects.folders import session_folder
from reflect.learn.projects.sweeping import live_worktrees, note_folder, possible_worktree_transcripts
from reflect.learn.projects.withholding import Withholding
from reflect.learn.report import Report
from reflect.model.problem import Problem
from reflect.state.turn_log import FileState, Part, TurnLog
from reflect.store.projects.identity import Project, identify
from reflect.text.strings import valid_utf8


@dataclass(frozen=True)
class Transcript:
    """A file to read, and how it came to be found."""

    path: Path
    found: Literal["named", "in a named folder", "queued", "swept"]

    @property
    def is_named(self) -> bool:
        """The person pointed to it. A hook fires for another program's agent too, and so vouches for nothing."""
        return self.found in ("named", "in a named folder")


def named(paths: Iterable[str | Path]) -> Iterator[Transcript]:
    """The files that the person named, and those in the folders that they named."""
    for given in paths:
        path = Path(given).expanduser().resolve()
        if not given or not path.exists():  # An empty path would mean the whole working folder.
            raise InvalidInput(f"{given}: no such file or folder")
        if path.is_dir():
            yield from (Transcript(file, "in a named folder") for file in walk_transcripts(path))
        else:
            yield Transcript(path, "named")


def swept(log: TurnLog, project: Project | None) -> Iterator[Transcript]:
    """This project's transcripts in the hosts' own folders, or with None, every project's."""
    if project:
        folders = {project.root, *(name for name in project.names if project.marked and os.path.isabs(name))}
        folders = folders.union(*map(live_worktrees, folders))
    else:  # Some hosts keep their history inside the project, where it is found only by knowing the project.
        folders = {*filter(os.path.isdir, log.project_roots()), os.getcwd()}
    found = set(map(str, find_transcripts(sorted(map(Path, folders)))))
    if not project:
        found.update(map(str, find_transcripts(None)))
    elif project.marked:
        found.update(list(possible_worktree_transcripts(project, found)))
    real = cache(lambda folder: Path(folder).resolve())
    return (Transcript(real(folder) / name, "swept") for folder, name in map(os.path.split, sorted(found)))


class Intake:
    """Reads transcripts into the turn log, each from where the last run stopped."""

    def __init__(self, log: TurnLog, report: Report, project: Project | None) -> None:
        """A swept session is read only if it belongs to `project`, when one is given."""
        self._log = log
        self._report = report
        self._project = project
        self._clues = Clues(log)
        self._is_in_repository = cache(_is_in_repository)
        self._note_folder = cache(note_folder)

    def read(self, transcripts: Sequence[Transcript], progress: Progress, *, dry_run: bool) -> None:
        """The log is saved after each file, so that an interrupted first run need not start again.

        Sessions outside any repository come last: any other transcript may say which one they belonged to.
        """
        backfill_clues(self._log)
        self._note_folder(self._project.root if self._project else os.getcwd())
        known = self._log.files()
        unique: dict[Path, Transcript] = {}
        for transcript in transcripts:
            unique.setdefault(transcript.path, transcript)
        waiting, done = list(unique.values()), 0
        for last_pass in (False, True):
            self._attributor = Attributor(self._clues)
            self._withholding = Withholding(self._attributor)
            this_pass, waiting = waiting, []
            for transcript in this_pass:
                progress("Reading transcripts", done, len(unique))
                path = valid_utf8(str(transcript.path))
                finished = True
                try:
                    finished = self._read_one(transcript, path, known.get(path, FileState()), last_pass=last_pass)
                except InvalidInput as error:
                    if transcript.path.exists():  # A queued transcript may never have been written.
                        self._complain(transcript, path, error)
                if finished:
                    done += 1
                else:
                    waiting.append(transcript)
                if not dry_run:
                    self._log.database.commit()

    def _read_one(self, transcript: Transcript, path: str, state: FileState, *, last_pass: bool) -> bool:
        """Returns False if the file has to wait for the last pass."""
        if transcript.is_named:
            self._log.vouch_for(path)
        can_decide = last_pass or all(map(self._is_in_repository, state.folders))
        if can_decide and any(not self._passed_over(transcript, folder) for folder in state.folders):
            state = FileState()  # Sessions that an earlier run had to pass over are wanted now.
        retry = state.error and transcript.found != "swept"
        if (current := stamp(transcript.path)) == state.stamp and not retry:
            return can_decide
        try:
            reading = read_transcript(transcript.path, Cursor(**(state.cursor or {})))
        except InvalidInput as error:
            self._log.set_file(path, FileState(current if transcript.found == "swept" else "", error=str(error)))
            raise
        folders = [session_folder(path, session, turns) for session, turns in reading.sessions]
        if not last_pass:
            self._clues.gather(path, reading, state.folders)
            for folder in filter(None, folders):
                self._note_folder(folder)
            if not (can_decide and all(map(self._is_in_repository, filter(None, folders)))):
                return False
        passed_over = self._add(transcript, path, reading, anew=reading.restarted or state.cursor is None)
        self._log.set_file(path, FileState(current, asdict(reading.cursor), sorted({*state.folders, *passed_over})))
        self._report.files += 1
        self._report.problems += reading.problems
        return True

    def _add(self, transcript: Transcript, path: str, reading: Reading, *, anew: bool) -> set[str]:
        """Logs the sessions that are wanted, and returns the folders of the others."""
        passed_over = set()
        for session, turns in reading.sessions:
            cwd = session_folder(path, session, turns)
            if reason := self._passed_over(transcript, cwd or "", session.id, session.remote):
                self._report.count_skipped("filter", reason)
                passed_over.add(cwd or "")
                continue
            visited = {turn.cwd for turn in turns if turn.cwd}
            closed = {folder for folder in visited if self._withholding.applies(transcript.path, folder, session.id)}
            kept = [turn for turn in turns if turn.cwd not in closed]
            project = self._attributor.project(cwd, session.id, session.remote) if cwd else None
            part = Part(path, session, project, not transcript.is_named, kept)
            self._log.add(part, replace=anew, left_out=reading.left_out[session.id])
        return passed_over

    def _passed_over(
        self, transcript: Transcript, cwd: str, session: str = "", remote: str | None = None
    ) -> str | None:
        """Why a session that ran in this folder is not wanted, if it is not."""
        if cwd and self._withholding.applies(transcript.path, cwd, session):
            return "sessions under a .noreflect marker"
        if transcript.found == "swept" and self._project:
            theirs = self._attributor.project(cwd, session, remote).names if cwd else ()
            ours = self._project.names if self._project.marked else (self._project.name,)
            return None if set(theirs) & set(ours) else "sessions of other projects"
        return None

    def _complain(self, transcript: Transcript, path: str, error: InvalidInput) -> None:
        unknown = isinstance(error, UnknownFormat)
        self._report.count_skipped("filter", "files that are no transcript" if unknown else "files that cannot be read")
        expected = unknown and transcript.found != "named"  # A folder may well hold other files.
        message = str(error).removeprefix(str(transcript.path)).lstrip(": ")
        self._report.problems.append(Problem(path, None, message, "warning" if expected else "error"))


def _is_in_repository(folder: str) -> bool:
    return os.path.isdir(folder) and identify(folder).marked
