"""Has an LLM read the unread turns, page by page and under a cap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reflect.errors import Unavailable
from reflect.learn.judge import prompt
from reflect.learn.judge.answers import Answers
from reflect.learn.judge.changes import apply_reading
from reflect.learn.judge.cost import estimate, page_cost
from reflect.learn.judge.notebook import Notebook
from reflect.learn.judge.pages import NOTEBOOK_TOKENS, PAGE_TOKENS, Page, fill_page, in_reading_order, turn_tokens
from reflect.learn.judge.readings import Reading, resolve
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.user_turns import UserTurn
from reflect.llm import BadAnswer, CutOff, Llm
from reflect.state.activity import Activity
from reflect.text.strings import count

_SMALLEST_PAGE = 300
_MOST_BAD_ANSWERS = 4
"""In a row. A model that cannot do the job must not use up the cap on ever smaller pages."""


@dataclass(frozen=True)
class Judge:
    """Who reads, and how far."""

    llm: Llm
    cap: int
    """Tokens in and out."""
    again: bool = False
    """Also send the turns for which it has once given no usable answer."""
    pages: int | None = None
    """Stop after so many."""
    is_going_on: Callable[[UserTurn], bool] | None = None
    """A session with such a turn is left for later."""


class Reader:
    """Applies each answer before it asks for the next, since that needs the notebook as it then stands."""

    def __init__(self, lessons: Lessons, judge: Judge) -> None:
        self._lessons = lessons
        self._judge = judge
        self._report = lessons.report
        self._root = str(lessons.index.store.root)
        self._answers = Answers(self._root)
        self._name = f"{judge.llm.name} {lessons.index.store.settings.judge.model}"
        self._notebooks: dict[str | None, Notebook] = {}
        self._limits: dict[str, int] = {}
        self._page_tokens = PAGE_TOKENS
        self._pages = 0
        self._bad_answers = 0

    def read(self, projects: Sequence[str] | None) -> None:
        """First applies what an earlier run paid for and could not keep."""
        for reading in self._answers.unapplied(self._lessons.read_turns):
            self._apply(reading)
        if self._judge.again:
            self._answers.forget_limits()
        self._limits = self._answers.limits(self._name)
        unread = self._lessons.unread(projects)
        if self._judge.is_going_on:
            going_on = {turn.session for turn in unread if self._judge.is_going_on(turn)}
            unread = [turn for turn in unread if turn.session not in going_on]
        try:
            for turns in in_reading_order(unread).values():
                if not self._read_project(turns, len(unread)):
                    break
        except Unavailable as error:
            self._report.judge_failure = f"the judge had to stop: {error.explain()}"
            self._report.notices.append(self._report.judge_failure)
        left = [turn for turn in unread if turn.id not in self._lessons.read_turns]
        if useless := sum(self._limits.get(turn.id) == 0 for turn in left):
            self._report.notices.append(f"{count(useless, 'turn')} got no usable answer; --rejudge sends them again")
        left = [turn for turn in left if self._limits.get(turn.id) != 0]
        self._report.unread, self._report.unread_tokens = len(left), estimate(left)

    def _read_project(self, turns: Sequence[UserTurn], total: int) -> bool:
        """Returns whether there is room for more."""
        while turns := [turn for turn in turns if self._is_due(turn)]:
            self._lessons.index.progress("The judge is reading your turns", self._report.judged, total)
            if self._pages == self._judge.pages:
                return False
            if (page := self._affordable_page(turns)) is None:
                self._report.capped = True
                return False
            self._ask(page)
        return True

    def _is_due(self, turn: UserTurn) -> bool:
        return turn.id not in self._lessons.read_turns and self._limits.get(turn.id) != 0

    def _affordable_page(self, turns: Sequence[UserTurn]) -> Page | None:
        """The last page under the cap is a smaller one, but not so small that the notebook is most of its cost."""
        left = self._judge.cap - self._report.input_tokens - self._report.output_tokens
        notebook = self._notebook(turns[0].project)
        for tokens in (self._page_tokens, self._page_tokens // 2, self._page_tokens // 4):
            spoken = fill_page(turns, tokens, self._limits)
            page = Page(spoken, notebook.entries_for(spoken, NOTEBOOK_TOKENS * self._page_tokens // PAGE_TOKENS))
            if page_cost(page) <= left:
                return page
        return None

    def _ask(self, page: Page) -> None:
        try:
            answer = self._judge.llm.ask(prompt.INSTRUCTIONS, page.text, prompt.SCHEMA)
        except BadAnswer as error:
            self._spend(page, error.input_tokens, error.output_tokens)
            self._try_smaller(page, error)
            return
        reading = resolve(answer.data, page.turns, [entry.key for entry in page.entries])
        if reading.ungrounded and not any(change.said for change in reading.changes) and not reading.memories:
            self._spend(page, answer.input_tokens, answer.output_tokens)
            self._try_smaller(page, BadAnswer(f"{self._judge.llm.name} quoted only words that are in no turn"))
            return
        self._answers.save(reading)
        self._spend(page, answer.input_tokens, answer.output_tokens)
        self._pages += 1
        self._bad_answers = 0
        self._apply(reading)

    def _try_smaller(self, page: Page, error: BadAnswer) -> None:
        """A page that was too much for the model makes all later ones smaller. Any other is halved by itself."""
        if isinstance(error, CutOff) and len(page.turns) > 1 and self._page_tokens > _SMALLEST_PAGE:
            self._page_tokens = min(self._page_tokens, sum(map(turn_tokens, page.turns))) // 2
            return
        ids, most = [turn.id for turn in page.turns], (len(page.turns) + 1) // 2 if len(page.turns) > 1 else 0
        self._answers.set_limit(self._name, ids, most)
        self._limits |= dict.fromkeys(ids, most)
        self._bad_answers += 1
        if self._bad_answers == _MOST_BAD_ANSWERS:
            raise error

    def _spend(self, page: Page, input_tokens: int, output_tokens: int) -> None:
        self._report.input_tokens += input_tokens
        self._report.output_tokens += output_tokens
        project = page.turns[0].project or ""
        Activity(self._root).record_spent(self._judge.llm.name, input_tokens + output_tokens, "judge", project)

    def _apply(self, reading: Reading) -> None:
        apply_reading(self._lessons, self._notebook(reading.project), reading)

    def _notebook(self, project: str | None) -> Notebook:
        if project not in self._notebooks:
            self._notebooks[project] = Notebook(self._lessons, project)
        return self._notebooks[project]
