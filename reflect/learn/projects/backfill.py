"""Gathers the clues of the sessions that release 0.1.0 logged, which kept none."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from reflect.errors import InvalidInput
from reflect.hosts.transcripts import read_transcript
from reflect.learn.projects.clues import Clue, Clues, session_clues, worktree_clues
from reflect.state import sightings
from reflect.state.turn_log import TurnLog
from reflect.store.projects.identity import Project, git_folders, identify, last_part

_DONE = "clues gathered"


def backfill_clues(log: TurnLog) -> None:
    """Does nothing after the first time."""
    if log.mark(_DONE):
        return
    clues, files = Clues(log), log.files()
    folders = {folder for state in files.values() for folder in state.folders}
    for part in log.parts():
        if part.project and (cwd := part.session.cwd):
            folders.add(cwd)
            clues.add([*session_clues(cwd, None, part.turns), *worktree_clues({}, part.turns)])
            _keep_name(clues, part.project, next((turn.at for turn in part.turns if turn.at), None))
    if not all(map(os.path.isdir, folders)):
        for file in files:
            with suppress(InvalidInput):  # The host may have deleted it.
                clues.gather(file, read_transcript(Path(file)))
    log.set_mark(_DONE, "yes")


def _keep_name(clues: Clues, then: Project, began: datetime | None) -> None:
    """What the project was called then is a clue to a folder that is gone, and a former name of one that is not."""
    if not os.path.exists(os.path.join(then.root, ".git")):
        if then.name != then.root:
            clues.add([Clue(then.root, "remote", then.name)])
        return
    now = identify(then.root)
    # The pin of a sub-folder was never the name of its repository.
    was_pinned = len(then.names) > 2 or (len(then.names) == 2 and "/" not in then.name)
    # The folder may hold another clone by now, unless this one is older than the session.
    made = Path(git_folders(then.root)[1], "description")
    is_older = began is not None and made.exists() and made.stat().st_mtime < began.timestamp()
    is_same = is_older or last_part(then.name) == last_part(now.name)
    sightings.record_repository(then.root, [then.name] if is_same and not was_pinned else [])
