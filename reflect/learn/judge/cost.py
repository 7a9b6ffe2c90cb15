"""What reading and drafting will cost, in tokens in and out, without what an agent's own client adds."""

import math
from collections.abc import Iterable, Sequence

from reflect.guard.draft.by_judge import estimate_drafting
from reflect.index.index import Index
from reflect.learn import intake
from reflect.learn.judge import prompt
from reflect.learn.judge.pages import NOTEBOOK_TOKENS, PAGE_TOKENS, Page, in_reading_order, turn_tokens
from reflect.learn.report import Report
from reflect.learn.shortlist import READ, Shortlist, read_turns
from reflect.learn.skills.cost import estimate_writing
from reflect.learn.user_turns import UserTurn, extract
from reflect.llm.answer import with_schema
from reflect.model.stance import why_no_lesson
from reflect.state.turn_log import open_turn_log
from reflect.store.projects.identity import Project
from reflect.text.strings import estimate_tokens
from reflect.workspace import Workspace

_FIXED_TOKENS = estimate_tokens(with_schema(prompt.INSTRUCTIONS, prompt.SCHEMA))
# As shares of the tokens of the turns that are read. Both are measured on real histories.
_ANSWER_SHARE = 0.45
_NOTEBOOK_GROWTH = 0.16
_LESSONS_A_TURN = 0.1


def page_cost(page: Page) -> int:
    """The question, and an answer of the usual length."""
    return _FIXED_TOKENS + estimate_tokens(page.text) + round(_ANSWER_SHARE * sum(map(turn_tokens, page.turns)))


def estimate(turns: Iterable[UserTurn]) -> int:
    """For all of these turns, with a notebook that grows as they are read."""
    total = 0
    for spoken in in_reading_order(turns).values():
        size = sum(map(turn_tokens, spoken))
        pages = math.ceil(size / (0.9 * PAGE_TOKENS))
        notebooks = sum(min(page * PAGE_TOKENS * _NOTEBOOK_GROWTH, NOTEBOOK_TOKENS) for page in range(pages))
        total += round(size * (1 + _ANSWER_SHARE) + pages * _FIXED_TOKENS + notebooks)
        total += estimate_drafting(math.ceil(len(spoken) * _LESSONS_A_TURN))
        total += estimate_writing(len(spoken))
    return total


def estimate_run(workspace: Workspace, paths: Sequence[str] = (), *, all_projects: bool = False) -> tuple[int, int]:
    """How many turns an LLM would have to read in such a run of `learn`, and about how many tokens that takes."""
    project = None if all_projects or paths else workspace.project
    turns = turns_to_read(workspace.readable(), paths, project)
    return len(turns), estimate(turns)


def turns_to_read(index: Index, paths: Sequence[str], project: Project | None) -> list[UserTurn]:
    """What a judge would get from a run on these paths or this project. It ranks nothing and writes no note."""
    read = read_turns(index.entries(READ))
    with open_turn_log(str(index.store.root)) as log:
        transcripts = [*intake.named(paths)] if paths else [*intake.swept(log, project)]
        intake.Intake(log, Report(), project).read(transcripts, index.progress, dry_run=True)
        turns = {
            turn.id: turn for turn in Shortlist(log).unread(read, project and project.names, only_shortlisted=False)
        }
        for host, session in log.unlearned():
            for turn in (turn for part in log.parts(host, session) for turn in extract(part)):
                if turn.id not in read and not turn.doubtful and not why_no_lesson(turn.text):
                    turns[turn.id] = turn
        log.database.rollback()
    return list(turns.values())
