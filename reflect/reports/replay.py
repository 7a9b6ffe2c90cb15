"""Replays guards over the sessions that a knowledge base has read, or over transcripts that are named."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from reflect.errors import InvalidInput
from reflect.guard.in_workspace import guard_of
from reflect.guard.replay.results import Replay
from reflect.guard.replay.running import run
from reflect.guard.replay.timeline import by_session, logged_sessions
from reflect.hosts.transcripts import UnknownFormat, read_transcript
from reflect.learn import intake
from reflect.model.guard import Guard
from reflect.reports.stats.outcomes import all_lessons
from reflect.state.opt_outs import opted_out
from reflect.state.turn_log import Part, open_turn_log
from reflect.store.projects.identity import identify
from reflect.workspace import Workspace


def replay_pattern(workspace: Workspace, id: str, paths: Sequence[str], *, all_projects: bool) -> Replay:
    """A pattern's guard, over these transcripts or, given none, over all that were learned from."""
    guard = guard_of(note := workspace.get(id))
    lesson = next(each for each in all_lessons(workspace) if each.note.id == note.id)
    trial = lesson.replay(guard, all_projects=all_projects)
    if paths:
        replay_transcripts(paths, trial)
    else:
        replay_history(str(workspace.root), [trial])
    return trial


def replay_guards(workspace: Workspace, guards: Mapping[str, Guard]) -> dict[str, Replay]:
    """Each for the pattern with that id."""
    trials = [lesson.replay(guards[lesson.note.id]) for lesson in all_lessons(workspace) if lesson.note.id in guards]
    replay_history(str(workspace.root), trials)
    return {trial.id: trial for trial in trials}


def replay_history(root: str, replays: Sequence[Replay]) -> None:
    """Fills in their results from the log of the knowledge base at `root`, in one pass."""
    with open_turn_log(root) as log:
        run(replays, logged_sessions(log))


def replay_transcripts(paths: Iterable[str | Path], replay: Replay) -> None:
    """Fills in its results from these files and folders. Nothing is logged or learned."""
    problems: list[str] = []
    run([replay], by_session(read_parts(paths, problems)))
    replay.problems += problems


def read_parts(paths: Iterable[str | Path], problems: list[str]) -> Iterator[Part]:
    """The sessions in these files and folders."""
    project_of = cache(identify)
    for path, found in {each.path: each.found for each in intake.named(paths)}.items():
        try:
            reading = read_transcript(path)
        except InvalidInput as error:
            if found == "named":
                raise
            problems += [] if isinstance(error, UnknownFormat) else [str(error)]
            continue
        problems += map(str, reading.problems)
        for session, turns in reading.sessions:
            cwd = session.cwd or next((turn.cwd for turn in turns if turn.cwd), None)
            if not (cwd and opted_out(cwd, session.id)):
                yield Part(str(path), session, project_of(cwd, session.remote) if cwd else None, False, list(turns))
