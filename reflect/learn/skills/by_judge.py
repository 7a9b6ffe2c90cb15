"""Has a judge write the skills of routines, in one request and under the cap. No routine is sent a second time."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from reflect.errors import Unavailable
from reflect.learn.report import Report
from reflect.learn.skills import judge_prompt
from reflect.learn.skills.cost import ANSWER_TOKENS, FIXED_TOKENS
from reflect.learn.skills.judge_prompt import Line
from reflect.learn.skills.routines import Routine
from reflect.llm import BadAnswer, CutOff
from reflect.state.activity import Activity
from reflect.state.database import state_database
from reflect.store.redaction.redact import redact_fields
from reflect.text.strings import count, estimate_tokens

if TYPE_CHECKING:
    from reflect.learn.judge.reader import Judge

Job = tuple[Routine, Sequence[Line]]

# An answer of {} says that the judge saw no job in it, and null that nothing usable came back.
_SCHEMA = "CREATE TABLE IF NOT EXISTS skills (project TEXT, turns TEXT, answer TEXT)"


def forget_answers(root: str, turns: Sequence[str]) -> None:
    """Those about a routine that one of these turns asked for: they hold its words, or a judge's for them."""
    with state_database(root, "skills", _SCHEMA) as database:
        database.executemany("DELETE FROM skills WHERE instr(turns, ?)", [(turn,) for turn in turns])


class JudgeSkills:
    """One project's answers. They are committed at once, so they outlive a dry run or a crash."""

    def __init__(self, root: str, project: str) -> None:
        self._root, self._project = root, project
        with self._open() as database:
            rows = database.execute("SELECT project, turns, answer FROM skills ORDER BY rowid").fetchall()
        self._answers = [(set(json.loads(turns)), json.loads(answer)) for _, turns, answer in rows]
        self.sent = sum(row[0] == project for row in rows)
        """How many of the project's routines have been sent so far."""

    def was_sent(self, routine: Routine) -> bool:
        return any(routine.is_among(turns) for turns, _ in self._answers)

    def answer(self, routine: Routine) -> dict[str, Any] | None:
        """The latest for this routine, however many runs it has had since."""
        return next((answer for turns, answer in reversed(self._answers) if routine.is_among(turns)), None)

    def ask(self, judge: "Judge", jobs: Sequence[Job], report: Report) -> bool:
        """The weightiest job comes first. Returns whether all were dealt with. Never raises for a judge that fails."""
        size = len(jobs)
        while batch := jobs[:size]:
            question = judge_prompt.question(batch)
            cost = FIXED_TOKENS + estimate_tokens(question) + len(batch) * ANSWER_TOKENS
            if report.input_tokens + report.output_tokens + cost > judge.cap:
                size = len(batch) - 1
                continue
            try:
                self._ask(judge, batch, question, report)
            except BadAnswer as error:
                self._spend(judge, error.input_tokens, error.output_tokens, report)
                if isinstance(error, CutOff) and len(batch) > 1:
                    size = len(batch) // 2
                    continue
                self._save([(routine, None) for routine, _ in jobs])
                left = count(len(jobs), "routine")
                report.notices.append(f"the judge wrote no skill for {left}, which --rejudge sends again: {error}")
                return True
            except Unavailable as error:
                report.notices.append(f"the judge has skills left to write, and is asked again next time: {error}")
                return False
            jobs = jobs[len(batch) :]
        if jobs:
            report.notices.append(
                "the judge has skills left to write, and is asked again next time: the cap was reached"
            )
        return not jobs

    def _ask(self, judge: "Judge", jobs: Sequence[Job], question: str, report: Report) -> None:
        answer = judge.llm.ask(judge_prompt.INSTRUCTIONS, question, judge_prompt.SCHEMA)
        by_number = {skill["job"]: skill for skill in answer.data["skills"]}
        self._save(
            [
                (routine, judge_prompt.with_patterns(by_number[number], lines) if number in by_number else {})
                for number, (routine, lines) in enumerate(jobs, start=1)
            ]
        )
        self._spend(judge, answer.input_tokens, answer.output_tokens, report)

    def _save(self, answers: Sequence[tuple[Routine, dict[str, Any] | None]]) -> None:
        with self._open() as database:
            for routine, answer in answers:
                kept = answer and redact_fields(answer)
                row = (self._project, json.dumps(sorted(routine.turns)), json.dumps(kept, ensure_ascii=False))
                database.execute("INSERT INTO skills VALUES (?, ?, ?)", row)
                self._answers.append((set(routine.turns), kept))

    def _spend(self, judge: "Judge", input_tokens: int, output_tokens: int, report: Report) -> None:
        report.input_tokens += input_tokens
        report.output_tokens += output_tokens
        Activity(self._root).record_spent(judge.llm.name, input_tokens + output_tokens, "judge", self._project)

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return state_database(self._root, "skills", _SCHEMA)
