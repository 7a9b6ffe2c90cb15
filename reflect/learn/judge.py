"""Has an LLM judge the turns that wait, in batches and under a cap."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from reflect.errors import InvalidInput, Unavailable
from reflect.learn import judge_prompt
from reflect.learn.corrections import holds_quote
from reflect.learn.lessons import Lessons
from reflect.learn.likeness import similarity
from reflect.learn.memories import store_grounded
from reflect.learn.shortlist import Ranked
from reflect.learn.verdicts import Verdict, apply_verdicts, parse_verdict
from reflect.llm import BadAnswer, Llm
from reflect.model.note import Note
from reflect.model.text import count, estimate_tokens
from reflect.store.activity import Activity, Event
from reflect.store.database import state_database

BATCH = 16
_ANSWER_TOKENS = 45
_ALL_PATTERNS_UP_TO = 30
_NEAREST = 3
_NOT_PAID = re.compile(
    r"(?i)rate.?limit|usage limit|limit (?:reached|exceeded)|hit your limit|quota|overloaded|too many requests"
)
# Its own file, committed at once: an answer that was paid for must outlive a dry run or a crash.
_SCHEMA = "CREATE TABLE IF NOT EXISTS answers (turn TEXT PRIMARY KEY, judge TEXT, answer TEXT)"


def estimate(turns: Sequence[Ranked]) -> int:
    """Tokens in and out, without what a host's own client adds."""
    fixed = estimate_tokens(judge_prompt.SYSTEM + json.dumps(judge_prompt.SCHEMA))
    return sum(fixed + _cost(batch, ()) for batch in _batches(turns))


def _cost(batch: Sequence[Ranked], patterns: Sequence[Note]) -> int:
    return estimate_tokens(judge_prompt.prompt(batch, patterns)) + _ANSWER_TOKENS * len(batch)


def _batches(turns: Sequence[Ranked]) -> Iterator[list[Ranked]]:
    """One project at a time, since only its own patterns can be the same lesson, and the best turns first."""
    left = list(turns)
    while left:
        batch = [ranked for ranked in left if ranked.said.project == left[0].said.project][:BATCH]
        taken = {ranked.said.id for ranked in batch}
        left = [ranked for ranked in left if ranked.said.id not in taken]
        yield batch


class Judge:
    """Asks an LLM about turns, and applies its verdicts as an agent's."""

    def __init__(self, lessons: Lessons, llm: Llm, *, again: bool = False) -> None:
        """`again` also sends the turns for which this judge has once given a useless answer."""
        self._lessons = lessons
        self._llm = llm
        self._again = again
        self._report = lessons.report
        self._root = str(lessons.index.store.root)
        self._settings = lessons.index.store.settings.judge
        self._name = f"{llm.name} {self._settings.model}"

    def decide(self, turns: Sequence[Ranked]) -> None:
        """Applies the answers that were paid for earlier, then asks about the other turns until the cap is reached."""
        with state_database(self._root, "judge", _SCHEMA) as database:
            rows = database.execute(
                "SELECT * FROM answers WHERE answer NOT NULL OR (judge = ? AND NOT ?)", (self._name, self._again)
            )
            cached = {turn: answer and json.loads(answer) for turn, _, answer in rows}
        if useless := sum(cached.get(ranked.said.id, {}) is None for ranked in turns):
            self._report.notices.append(
                f"{count(useless, 'turn')} got no usable answer before; --rejudge sends them again"
            )
        self._apply([ranked for ranked in turns if cached.get(ranked.said.id)], cached)
        unasked, done = [ranked for ranked in turns if ranked.said.id not in cached], 0
        for batch in _batches(unasked):
            self._lessons.index.progress("Judging turns", done, len(unasked))
            patterns = self._nearest_patterns(batch)
            spent = self._report.input_tokens + self._report.output_tokens
            while batch and spent + estimate(batch) + _cost((), patterns) > self._settings.max_tokens:
                batch = batch[:-1]
            if not batch:
                self._report.notices.append(
                    f"the judge stopped at its cap of {self._settings.max_tokens:,} tokens (judge.max_tokens)"
                )
                return
            try:
                self._apply(batch, self._ask(batch, patterns))
            except Unavailable as error:
                self._report.notices.append(f"the judge gave no verdicts, so its turns stay pending: {error}")
                return
            done += len(batch)

    def _ask(self, batch: Sequence[Ranked], patterns: Sequence[Note]) -> dict[str, Any]:
        """For each turn, its verdict and memories, or None if the answer was useless."""
        answers: dict[str, Any] = dict.fromkeys(ranked.said.id for ranked in batch)
        try:
            answer = self._llm.ask(judge_prompt.SYSTEM, judge_prompt.prompt(batch, patterns), judge_prompt.SCHEMA)
        except BadAnswer as error:
            if not _NOT_PAID.search(str(error)):
                self._keep(batch[0].said.project, answers, error.input_tokens, error.output_tokens)
            raise
        for ranked in batch:
            verdict = next((each for each in answer.data["verdicts"] if each["id"] == ranked.said.id), None)
            if verdict is None:
                self._report.turn_away("ground", "turns that the judge passed over")
            elif verdict["lasting"] and not holds_quote(ranked.said.text, verdict["quote"] or ""):
                self._report.turn_away("ground", "verdicts whose quote is not in the turn")
            else:
                memories = [memory for memory in answer.data["memories"] if memory["turn"] == ranked.said.id]
                answers[ranked.said.id] = {"verdict": verdict, "memories": memories}
        self._keep(batch[0].said.project, answers, answer.input_tokens, answer.output_tokens)
        return answers

    def _keep(self, project: str | None, answers: dict[str, Any], input_tokens: int, output_tokens: int) -> None:
        """Records what was spent, and the answers so that they are not paid for again."""
        self._report.input_tokens += input_tokens
        self._report.output_tokens += output_tokens
        with state_database(self._root, "judge", _SCHEMA) as database:
            rows = [(turn, self._name, answer and json.dumps(answer)) for turn, answer in answers.items()]
            database.executemany("REPLACE INTO answers VALUES (?, ?, ?)", rows)
        tokens = input_tokens + output_tokens
        spent = Event("spent", host=self._llm.name, project=project or "", tokens=tokens, detail="judge")
        Activity(self._root).record([spent])

    def _apply(self, batch: Sequence[Ranked], answers: dict[str, Any]) -> None:
        answered = [ranked for ranked in batch if answers[ranked.said.id]]
        known = {ranked.said.id for ranked in answered} | self._lessons.notes.keys()
        verdicts = [_tolerant(answers[ranked.said.id]["verdict"], known) for ranked in answered]
        apply_verdicts(self._lessons, verdicts, by="agent", compared=True)
        for ranked in answered:
            for memory in answers[ranked.said.id]["memories"]:
                store_grounded(self._lessons, ranked.said, memory)

    def _nearest_patterns(self, batch: Sequence[Ranked]) -> list[Note]:
        scope, statement = (batch[0].said.project, None), self._lessons.meaning.statement
        patterns = [note for note in self._lessons.of_kind("pattern") if note.usable and note.project in scope]
        if len(patterns) <= _ALL_PATTERNS_UP_TO:
            return patterns
        known, nearest = [(statement(note.title), note) for note in patterns], dict[str, Note]()
        for said in (statement(ranked.said.text) for ranked in batch):
            nearest |= {
                note.id: note for _, note in sorted(known, key=lambda pair: -similarity(said, pair[0]))[:_NEAREST]
            }
        return list(nearest.values())


def _tolerant(answer: dict[str, Any], known: set[str]) -> Verdict:
    """A grounded verdict is kept even if the model made up an id, or drafted a guard that does not work."""
    answer = answer | {name: None for name in ("same_as", "replaces") if answer.get(name) not in known}
    for attempt in (answer, answer | {"guard": None}):
        with suppress(InvalidInput):
            return parse_verdict(attempt)
    return parse_verdict(answer | {"guard": None, "lesson": None})
