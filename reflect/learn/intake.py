"""The filter stage: finds transcripts, reads what is new in them, and puts the turns in the log."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from reflect.errors import InvalidInput
from reflect.hosts.transcripts import Cursor, UnknownFormat, find_transcripts, read_transcript, stamp, walk_transcripts
from reflect.index.reconcile import Progress
from reflect.learn.report import Report
from reflect.model.problem import Problem
from reflect.store.project import Project, identify, switched_off
from reflect.store.turnlog import FileState, Part, TurnLog


@dataclass(frozen=True)
class Transcript:
    """A file to read, and how it came to be found."""

    path: Path
    found: Literal["named", "in a named folder", "queued", "swept"]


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
        folders |= _worktrees(folders)
    else:  # Some hosts keep their history inside the project, where it is found only by knowing the project.
        folders = {*filter(os.path.isdir, log.project_roots()), os.getcwd()}
    found = set(map(str, find_transcripts(sorted(map(Path, folders)))))
    if not project:
        found.update(map(str, find_transcripts(None)))
    real = cache(lambda folder: Path(folder).resolve())
    return (Transcript(real(folder) / name, "swept") for folder, name in map(os.path.split, sorted(found)))


def _worktrees(checkouts: Iterable[str]) -> set[str]:
    pointers = (file for checkout in checkouts for file in Path(checkout).glob(".git/worktrees/*/gitdir"))
    return {os.path.dirname(file.read_text(encoding="utf-8", errors="replace").strip()) for file in pointers}


class Intake:
    """Reads transcripts into the turn log, each from where the last run stopped."""

    def __init__(self, log: TurnLog, report: Report, project: Project | None) -> None:
        """A swept session is read only if it belongs to `project`, when one is given."""
        self._log = log
        self._report = report
        self._project = project
        self._identify = cache(identify)
        self._switched_off = cache(switched_off)

    def read(self, transcripts: Sequence[Transcript], progress: Progress, *, dry_run: bool) -> None:
        """The log is saved after each file, so that an interrupted first run need not start again."""
        known = self._log.files()
        unique: dict[Path, Transcript] = {}
        for transcript in transcripts:
            unique.setdefault(transcript.path, transcript)
        for done, transcript in enumerate(unique.values()):
            progress("Reading transcripts", done, len(unique))
            path = str(transcript.path).encode("utf-8", "replace").decode()
            try:
                self._read_one(transcript, path, known.get(path, FileState()))
            except InvalidInput as error:
                if transcript.path.exists():  # A queued transcript may never have been written.
                    self._complain(transcript, path, error)
            if not dry_run:
                self._log.database.commit()

    def _read_one(self, transcript: Transcript, path: str, state: FileState) -> None:
        if transcript.found != "swept":
            self._log.vouch_for(path)
        if any(not self._passed_over(transcript, folder, None) for folder in state.folders):
            state = FileState()  # Sessions that an earlier run had to pass over are wanted now.
        retry = state.error and transcript.found != "swept"
        if (current := stamp(transcript.path)) == state.stamp and not retry:
            return
        try:
            reading = read_transcript(transcript.path, Cursor(**(state.cursor or {})))
        except InvalidInput as error:
            self._log.set_file(path, FileState(current if transcript.found == "swept" else "", error=str(error)))
            raise
        folders, anew = set(state.folders), reading.restarted or state.cursor is None
        for session, turns in reading.sessions:
            cwd = session.cwd or next((turn.cwd for turn in turns if turn.cwd), None)
            if reason := self._passed_over(transcript, cwd or "", session.remote):
                self._report.turn_away("filter", reason)
                folders.add(cwd or "")
                continue
            kept = [turn for turn in turns if not (turn.cwd and self._switched_off(turn.cwd))]
            project = self._identify(cwd, session.remote) if cwd else None
            self._log.add(Part(path, session, project, transcript.found == "swept", kept), replace=anew)
        self._log.set_file(path, FileState(current, asdict(reading.cursor), sorted(folders)))
        self._report.files += 1
        self._report.problems += reading.problems

    def _passed_over(self, transcript: Transcript, cwd: str, remote: str | None) -> str | None:
        """Why a session that ran in this folder is not wanted, if it is not."""
        if cwd and self._switched_off(cwd):
            return "sessions under a .noreflect marker"
        if transcript.found == "swept" and self._project:
            theirs = self._identify(cwd, remote).names if cwd else ()
            ours = self._project.names if self._project.marked else (self._project.name,)
            return None if set(theirs) & set(ours) else "sessions of other projects"
        return None

    def _complain(self, transcript: Transcript, path: str, error: InvalidInput) -> None:
        unknown = isinstance(error, UnknownFormat)
        self._report.turn_away("filter", "files that are no transcript" if unknown else "files that cannot be read")
        expected = unknown and transcript.found != "named"  # A folder may well hold other files.
        message = str(error).removeprefix(str(transcript.path)).lstrip(": ")
        self._report.problems.append(Problem(path, None, message, "warning" if expected else "error"))
