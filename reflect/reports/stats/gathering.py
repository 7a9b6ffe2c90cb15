"""Gathers from a workspace what the outcomes, the chart and the suggestions are worked out from."""

import os
from functools import partial
from typing import Any

from reflect.errors import InvalidInput
from reflect.guard.correction.drafting import draft_guard, forbids_what_is_asked
from reflect.guard.draft.by_judge import JudgeDrafts
from reflect.guard.draft.from_wording import guard_from_wording
from reflect.guard.draft.inventory import take_inventory
from reflect.guard.replay.running import run
from reflect.guard.replay.timeline import logged_sessions
from reflect.learn.settled import Settled
from reflect.learn.shortlist import Shortlist
from reflect.learn.skills.usage import skill_usage
from reflect.model.guard import Guard
from reflect.reports.stats import outcomes, suggestions, weekly
from reflect.reports.stats.outcomes import Lesson, all_lessons
from reflect.state.activity import Activity
from reflect.state.turn_log import TurnLog, open_turn_log
from reflect.store import clock
from reflect.store.projects.identity import identify
from reflect.workspace import Workspace


def outcome_rows(workspace: Workspace) -> list[dict[str, Any]]:
    """For each pattern that is not superseded or expired."""
    taught = [lesson for lesson in all_lessons(workspace) if lesson.note.status not in ("superseded", "expired")]
    trials = [lesson.replay(lesson.note.guard) for lesson in taught if lesson.note.guard]
    with open_turn_log(str(workspace.root)) as log:
        run(trials, logged_sessions(log))
    return outcomes.outcomes(taught, trials, Activity(str(workspace.root)).events(outcomes.COUNTED))


def skill_rows(workspace: Workspace) -> list[dict[str, Any]]:
    index = workspace.readable()
    with open_turn_log(str(workspace.root)) as log:
        return skill_usage(index, log)


def weekly_rows(workspace: Workspace, weeks: int) -> list[dict[str, Any]]:
    if weeks < 1:
        raise InvalidInput(f"the number of weeks is {weeks}; it must be 1 or more")
    taught = all_lessons(workspace)
    with open_turn_log(str(workspace.root)) as log:
        return weekly.weekly(taught, log, weeks)


def open_suggestions(workspace: Workspace) -> list[suggestions.Suggestion]:
    """About the lessons of the knowledge base that is written to."""
    index = workspace.readable()
    taught = outcomes.lessons(index, index.notes("pattern", status="active"))
    events = Activity(str(workspace.root)).events(suggestions.HEEDED)
    with open_turn_log(str(workspace.root)) as log:
        roots = [*sorted(log.project_roots()), workspace.project.root] if taught else []
        folders = {name: root for root in roots if os.path.isdir(root) for name in identify(root).names}
        offer = partial(_guard_to_offer, workspace, log)
        found = suggestions.suggest(taught, events, clock.now(), offer, lambda note: folders.get(note.project or ""))
    decided = Settled(index.entries("verdict", "undo")).ids if found else set()
    return [each for each in found if each.card_id not in decided]


def _guard_to_offer(workspace: Workspace, log: TurnLog, lesson: Lesson) -> Guard | None:
    """Its own guard or a draft, unless the replay refutes that."""
    note = lesson.note
    if note.guard:
        guard: Guard | None = note.guard if note.accepted else note.guard._replace(action="watch")
    else:
        guard = _draft(workspace, log, lesson)
    if guard is None:
        return None
    run([trial := lesson.replay(guard)], logged_sessions(log, note.project))
    return None if trial.refutation else guard


def _draft(workspace: Workspace, log: TurnLog, lesson: Lesson) -> Guard | None:
    note = lesson.note
    judged = JudgeDrafts(str(workspace.root), note.project).kept([note.lesson]).get(note.lesson)
    if judged and judged.guard:
        return judged.guard
    entries = (entry for said in lesson.said for entry in workspace.index.entries("learn", about=said.id))
    spoken = [each.said for each in Shortlist(log).by_id(turn for entry in entries for turn in entry.evidence).values()]
    for said in reversed(spoken):
        guard = draft_guard(said.text, said.before, said.after, said.root)
        if guard and not forbids_what_is_asked(guard, note.lesson):
            return guard
    return guard_from_wording(note.lesson, take_inventory(logged_sessions(log, note.project)))
