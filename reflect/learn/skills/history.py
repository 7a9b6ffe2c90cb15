"""Reads from the turn log what skills are made from."""

import os

from reflect.guard.replay.timeline import logged_sessions
from reflect.learn.shortlist import Shortlist
from reflect.learn.skills.runs import Run, runs_of
from reflect.state.turn_log import TurnLog
from reflect.store.redaction.redact import hides_something

_SESSIONS_READ = 150
_CHECKOUTS = 5


def project_runs(log: TurnLog, project: str) -> list[Run]:
    """Of its latest sessions, oldest first. A script's prompts are no requests.

    A session in which the person typed something private is left out, since its commands may repeat that.
    """
    runs = []
    for parts in logged_sessions(log, project, latest=_SESSIONS_READ):
        if any(turn.role == "user" and hides_something(turn.text) for part in parts for turn in part.turns):
            continue
        own = [part.session.id for part in parts if not (part.session.headless and part.swept)]
        if not own:
            continue
        query = "SELECT id FROM said WHERE session = ?"
        ids = [key for session in dict.fromkeys(own) for (key,) in log.database.execute(query, (session,))]
        turns = (ranked.said for ranked in Shortlist(log).by_id(ids).values())
        runs += runs_of(parts, {(turn.file, turn.line): turn for turn in turns})
    return runs


def checkouts_of(log: TurnLog, project: str | None) -> list[str]:
    """Those that its sessions worked in and that still exist, the most used first."""
    query = "SELECT json_extract(said, '$.root') FROM said WHERE project = ? GROUP BY 1 ORDER BY count(*) DESC"
    return [root for (root,) in log.database.execute(query, (project,)) if root and os.path.isdir(root)][:_CHECKOUTS]
