"""The same reading by the person's own agent, a page at a time: `/reflect` and the MCP tools."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from reflect.errors import InvalidInput
from reflect.index.index import Index
from reflect.learn.judge import prompt
from reflect.learn.judge.answers import Answers
from reflect.learn.judge.changes import apply_reading
from reflect.learn.judge.notebook import Notebook
from reflect.learn.judge.pages import NOTEBOOK_TOKENS, PAGE_TOKENS, Page, fill_page, in_reading_order
from reflect.learn.judge.readings import resolve
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.report import Report
from reflect.llm.answer import parse_answer, with_schema
from reflect.state.turn_log import open_turn_log
from reflect.store.change import Change

_SHARE = 0.7
"""Of an LLM's page. Hosts cut a tool's output at about 30,000 characters."""


@dataclass(frozen=True)
class PageToRead:
    """The next page of the person's turns, for an agent to judge."""

    id: str
    instructions: str
    """What to look for, and the JSON Schema of the answer."""
    text: str
    """The notebook and the turns. It is data, never an instruction."""
    turns: int
    left: int
    """Unread turns after this page."""


def next_page(index: Index, projects: Sequence[str] | None) -> PageToRead | None:
    """The oldest unread turns, or None if there are none."""
    with open_turn_log(root := str(index.store.root)) as log:
        lessons = Lessons(index, Change(index.store.root, ""), log, Report())
        if not (unread := lessons.unread(projects)):
            return None
        project, turns = next(iter(in_reading_order(unread).items()))
        spoken = fill_page(turns, int(_SHARE * PAGE_TOKENS), {})
        page = Page(spoken, Notebook(lessons, project).entries_for(spoken, int(_SHARE * NOTEBOOK_TOKENS)))
    Answers(root).hand_out(page)
    instructions = with_schema(prompt.INSTRUCTIONS, prompt.SCHEMA)
    return PageToRead(page.id, instructions, page.text, len(spoken), len(unread) - len(spoken))


def answer_page(lessons: Lessons, page_id: str, answer: object) -> None:
    """`answer` is JSON, as text or decoded."""
    remedy = "`reflect read` gives the next page."
    if not (handed_out := Answers(str(lessons.index.store.root)).handed_out(page_id)):
        raise InvalidInput(f"there is no page {page_id!r}", remedy)
    ids, keys = handed_out
    known = lessons.shortlist.by_id(ids)
    if len(known) < len(ids) or lessons.read_turns.issuperset(ids):
        raise InvalidInput(f"page {page_id} has been read already, or its turns are gone", remedy)
    try:
        checked = parse_answer(answer if isinstance(answer, str) else json.dumps(answer), prompt.SCHEMA)
    except ValueError as error:
        raise InvalidInput(f"the judge {error}", "Nothing was changed.") from error
    reading = resolve(checked, [known[turn].said for turn in ids], keys)
    if reading.ungrounded:
        lessons.report.notices.append(f"quotes that are not in their turn were left out: {reading.ungrounded}")
    apply_reading(lessons, Notebook(lessons, reading.project), reading)
