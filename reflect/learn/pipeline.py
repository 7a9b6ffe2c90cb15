"""A run of learning, or of review: the stages in order, and one `Change` at the end."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reflect.learn import intake
from reflect.learn.episodes import FILLED_IN
from reflect.learn.lessons.drafting import draft_guards
from reflect.learn.lessons.lessons import Lessons, chronological
from reflect.learn.projects.refiling import refile
from reflect.learn.repair import repair, restore_exceptions
from reflect.learn.report import Report
from reflect.learn.skills.making import make_skills
from reflect.learn.summary import summarise
from reflect.learn.user_turns import UserTurn, extract
from reflect.model.note import digest
from reflect.state.turn_log import open_turn_log
from reflect.store.atomic import replace_atomically
from reflect.store.locks import Busy, locked
from reflect.store.projects.identity import Project
from reflect.workspace import Workspace

if TYPE_CHECKING:
    from reflect.learn.judge.reader import Judge
    from reflect.learn.review.queue import Queue
    from reflect.learn.review.verdict import Verdict

QUIET_WAIT_SECONDS = 2
OwnTurns = dict[tuple[str, str], list[UserTurn]]
"""By host and session: what the person typed there, and in no earlier session."""


@dataclass(frozen=True)
class Run:
    """What to read, and how to write the result."""

    paths: Sequence[str | Path] = ()
    queued: Sequence[str] = ()
    """Transcripts that hooks have pointed to."""
    sweep: bool = False
    """Also look in the hosts' own folders."""
    project: Project | None = None
    """The project to sweep for and to judge. None means all."""
    episodes: bool = True
    """False where the knowledge base may be shared: episodes are private."""
    judge: "Judge | None" = None
    dry_run: bool = False
    branch: str | None = None
    background: bool = False
    defer_commit: bool = False


def learn(workspace: Workspace, run: Run) -> Report:
    """Reads transcripts, follows hand edits, and asks the judge if there is one."""
    transcripts = [
        *intake.named(run.paths),
        *(intake.Transcript(Path(path).resolve(), "queued") for path in run.queued),
    ]
    with _one_change(workspace, run, "reflect") as lessons:
        log = lessons.log
        if run.sweep:
            transcripts += intake.swept(log, run.project)
        intake.Intake(log, lessons.report, run.project).read(transcripts, lessons.index.progress, dry_run=run.dry_run)
        lessons.report.refiled = refile(lessons)
        repair(lessons)
        restore_exceptions(lessons)
        _teach_hand_written(lessons)
        own_turns = _record_sessions(lessons, sessions) if (sessions := log.unlearned()) else {}
        _write_episodes(lessons, own_turns, run)
        if run.judge:
            from reflect.learn.judge.reader import Reader

            Reader(lessons, run.judge).read(run.project and run.project.names)
        if spoken := [said for turns in own_turns.values() for said in turns]:
            from reflect.learn.lessons.without_judge import learn_unasked

            learn_unasked(lessons, spoken)
        # In the background the judge reads page by page, and drafts once after the last.
        reads_on = run.background and lessons.report.unread
        judge = None if reads_on or lessons.report.judge_failure else run.judge
        draft_guards(lessons, judge, run.project)
        if not reads_on:
            # Which turns ask for a job is known only once all of them have been read.
            make_skills(lessons, None if lessons.report.unread else judge, run.project, background=run.background)
        log.mark_learned()
    return lessons.report


def review(workspace: Workspace, verdicts: Sequence["Verdict"], queue: Callable[[], "Queue"], run: Run) -> Report:
    """Applies verdicts, all or none. Only the person's accept. `queue` is asked for once no other run can write."""
    from reflect.learn.review.deciding import decide

    with _one_change(workspace, run, workspace.by) as lessons:
        decide(lessons, queue(), verdicts, by=workspace.by)
        if workspace.by != "person":
            draft_guards(lessons)
    return lessons.report


def answer_page(workspace: Workspace, page: str, answer: object, run: Run) -> Report:
    """Applies an agent's answer to a page that it was handed."""
    from reflect.learn.judge import in_session

    with _one_change(workspace, run, "reflect") as lessons:
        in_session.answer_page(lessons, page, answer)
        draft_guards(lessons)
        lessons.report.unread = len(lessons.unread(run.project and run.project.names))
    return lessons.report


@contextmanager
def _one_change(workspace: Workspace, run: Run, by: str) -> Iterator[Lessons]:
    """The local state moves on only if the change is applied, so a failed run is simply done again."""
    transaction = workspace.transaction(
        by=by,
        origin="background" if run.background else "asked",
        dry_run=run.dry_run,
        branch=run.branch,
        defer_commit=run.defer_commit,
        hold_lock=False,  # A judge can take many minutes.
    )
    with (
        _one_run_at_a_time(workspace.store.state_folder / "learn", run),
        transaction as change,
        open_turn_log(str(workspace.root)) as log,
    ):
        if not (run.dry_run or run.background):
            workspace.store.commit_pending()
        lessons = Lessons(change.index, change, log, Report())
        yield lessons
        _promote(lessons)
        summarise(lessons)
        lessons.report.applied = change.apply()
        if run.dry_run or run.branch:  # What is only on a branch must be learned again if that is never merged.
            log.database.rollback()
        else:
            for path, data in lessons.outside.items():
                replace_atomically(path, data)


@contextmanager
def _one_run_at_a_time(lock: Path, run: Run) -> Iterator[None]:
    """A first run or a judge can take many minutes, so a person who waits for one is told."""
    with ExitStack() as held:
        try:
            held.enter_context(locked(lock, "learning", timeout=QUIET_WAIT_SECONDS))
        except Busy:
            if not run.background:
                logging.getLogger("reflect").warning("waiting for another reflect, which is still learning")
            held.enter_context(locked(lock, "learning", timeout=3600))
        yield


def _record_sessions(lessons: Lessons, sessions: Sequence[tuple[str, str]]) -> OwnTurns:
    """Ranks their turns, and returns them."""
    from reflect.learn import discoveries, scoring

    by_session = _extract_sessions(lessons, sessions)
    scoring.score([said for turns in by_session.values() for said in turns], lessons)
    if lessons.report.written["discoveries"]:
        discoveries.offer_procedures(lessons)
    return by_session


def _extract_sessions(lessons: Lessons, sessions: Sequence[tuple[str, str]]) -> OwnTurns:
    """What the person said in each session, without the turns that it only copies from another."""
    from reflect.learn import discoveries, scoring

    report, by_session = lessons.report, {}
    for done, (host, session) in enumerate(sessions):
        lessons.index.progress("Finding your turns", done, len(sessions))
        spoken: list[UserTurn] = []
        turns_before = report.turns
        for part in lessons.log.parts(host, session):
            lessons.shortlist.drop_taken_back(part)
            spoken += extract(part)
            discoveries.record_fixes(lessons, part)
            others = sum(turn.role != "user" for turn in part.turns)
            report.count_skipped("extract", "messages of the agent and its tools", others)
        by_session[host, session] = scoring.without_copies(spoken, lessons)
        if report.turns > turns_before:
            report.sessions += 1
    return by_session


def _write_episodes(lessons: Lessons, own_turns: OwnTurns, run: Run) -> None:
    if lessons.index.store.settings.learn.episodes == "off" or not run.episodes:
        sessions = sum(map(bool, own_turns.values()))
        lessons.report.count_skipped("store", "episodes, which this knowledge base does not keep", sessions)
    elif own_turns or not lessons.log.mark(FILLED_IN):
        from reflect.learn.episodes.stage import write_episodes

        write_episodes(lessons, own_turns)


def _teach_hand_written(lessons: Lessons) -> None:
    """A correction that the person wrote or reworded is a rule, and is put under a pattern once."""
    counted = {
        (source, hashed)
        for entry in lessons.entries
        for source, hashed in zip(entry.sources, entry.evidence, strict=False)
    }
    linked = {source for source, _ in counted}
    for note in sorted(lessons.of_kind("correction"), key=chronological):
        by_hand = note.by == "person" or note.id in linked
        if by_hand and note.usable and not note.supports and (note.id, note.hash) not in counted:
            from reflect.learn.lessons.patterns import Teaching, new_wording, teach_correction

            teach_correction(lessons, lessons.notes[note.id], Teaching("by hand", new_wording(lessons, note)))


def _promote(lessons: Lessons) -> None:
    """Makes checklists and offers for all projects, unless no pattern has changed since that was last tried."""
    if lessons.change:
        lessons.restand()
        repair(lessons)
    patterns = [note for note in lessons.of_kind("pattern") if note.status == "active"]
    state = digest(*sorted(f"{note.id} {note.hash} {note.proof_count} {note.accepted}" for note in patterns))
    if patterns and state != lessons.log.mark("promoted"):
        from reflect.learn.review.widening import offer_everywhere
        from reflect.learn.skills.checklists import keep_checklists

        keep_checklists(lessons)
        offer_everywhere(lessons)
        lessons.restand()
        lessons.log.set_mark("promoted", state)
