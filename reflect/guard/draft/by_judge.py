"""Has a judge draft guards for any rules, in batches and under a cap. No rule is paid for twice."""

import json
import math
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from reflect.errors import Unavailable
from reflect.guard.draft import judge_prompt
from reflect.guard.draft.inventory import Inventory
from reflect.guard.draft.judge_prompt import Draft, read_draft
from reflect.llm import BadAnswer, CutOff, Llm
from reflect.llm.answer import with_schema
from reflect.model.note import digest
from reflect.state.activity import Activity
from reflect.state.database import state_database
from reflect.store.redaction.redact import redact_fields
from reflect.text.strings import count, estimate_tokens, one_line

BATCH = 80
_SMALLEST_BATCH = 5
# An answer of null says that the rule was sent, and that nothing usable came back.
_SCHEMA = "CREATE TABLE IF NOT EXISTS drafts (rule TEXT PRIMARY KEY, answer TEXT)"
_FIXED_TOKENS = estimate_tokens(with_schema(judge_prompt.INSTRUCTIONS, judge_prompt.SCHEMA))
# All three are measured on real histories.
_INVENTORY_TOKENS = 350
_RULE_TOKENS = 32
_ANSWER_TOKENS = 30


@dataclass
class Drafting:
    """The drafts by rule, and what they cost. A rule that is not among them has had no usable answer."""

    drafts: dict[str, Draft] = field(default_factory=dict)
    input_tokens: int = 0
    output_tokens: int = 0
    problem: str | None = None
    """Why the judge stopped before the last rule."""


def estimate_drafting(rules: int) -> int:
    """Tokens in and out for so many rules of one project."""
    return math.ceil(rules / BATCH) * (_FIXED_TOKENS + _INVENTORY_TOKENS) + rules * (_RULE_TOKENS + _ANSWER_TOKENS)


class JudgeDrafts:
    """The drafts for one project's rules, kept in the local state of the knowledge base at `root`."""

    def __init__(self, root: str, project: str | None, more_instructions: str = "") -> None:
        self._root, self._project = root, project or ""
        self._more_instructions = more_instructions

    def kept(self, rules: Sequence[str]) -> dict[str, Draft]:
        """What a judge has answered for these rules before. It costs nothing."""
        return {rule: read_draft(answer) for rule, answer in self._answers(rules).items() if answer is not None}

    def draft(
        self, llm: Llm, rules: Sequence[str], inventory: Callable[[], Inventory], cap: int, *, again: bool = False
    ) -> Drafting:
        """Asks about the rules that have not been sent yet, or with `again` also those that got no usable answer.

        `cap` is in tokens, in and out. `inventory` is only called if there is something to ask. Never raises for a
        judge that fails.
        """
        result = Drafting(self.kept(rules))
        sent = result.drafts if again else self._answers(rules)
        waiting, size = [rule for rule in dict.fromkeys(rules) if rule not in sent], BATCH
        facts = inventory() if waiting else Inventory()
        while (batch := waiting[:size]) and not result.problem:
            try:
                self._ask(llm, batch, facts, cap, result)
                waiting = waiting[len(batch) :]
            except (CutOff, _OverTheCap) as error:
                size = len(batch) // 2
                if len(batch) <= _SMALLEST_BATCH:
                    result.problem = self._give_up(batch, error)
            except Unavailable as error:
                result.problem = self._give_up(batch, error)
        return result

    def _ask(self, llm: Llm, rules: Sequence[str], inventory: Inventory, cap: int, result: Drafting) -> None:
        question = judge_prompt.question(rules, inventory)
        cost = _FIXED_TOKENS + estimate_tokens(self._more_instructions + question) + len(rules) * _ANSWER_TOKENS
        if result.input_tokens + result.output_tokens + cost > cap:
            raise _OverTheCap("the cap on tokens was reached")
        try:
            answer = llm.ask(judge_prompt.INSTRUCTIONS + self._more_instructions, question, judge_prompt.SCHEMA)
        except BadAnswer as error:
            self._spend(llm, error.input_tokens, error.output_tokens, result)
            raise
        by_number = {each["n"]: redact_fields(each) for each in answer.data["drafts"]}
        answers = {rule: by_number.get(number, {}) for number, rule in enumerate(rules, 1)}
        self._save(answers)
        self._spend(llm, answer.input_tokens, answer.output_tokens, result)
        result.drafts |= {rule: read_draft(each) for rule, each in answers.items()}

    def _give_up(self, rules: Sequence[str], error: Unavailable) -> str:
        if not isinstance(error, BadAnswer):
            return f"the judge has guards left to draft, and is asked again next time: {error}"
        self._save(dict.fromkeys(rules))
        return f"the judge drafted no guards for {count(len(rules), 'rule')}, which --rejudge sends again: {error}"

    def _spend(self, llm: Llm, input_tokens: int, output_tokens: int, result: Drafting) -> None:
        result.input_tokens += input_tokens
        result.output_tokens += output_tokens
        Activity(self._root).record_spent(llm.name, input_tokens + output_tokens, "judge", self._project)

    def _answers(self, rules: Sequence[str]) -> dict[str, Any]:
        keys = {rule: self._key(rule) for rule in rules}
        query = "SELECT rule, answer FROM drafts WHERE rule IN (SELECT value FROM json_each(?))"
        with self._open() as database:
            stored = dict(database.execute(query, (json.dumps([*keys.values()]),)))
        return {rule: json.loads(stored[key]) for rule, key in keys.items() if key in stored}

    def _save(self, answers: Mapping[str, object]) -> None:
        with self._open() as database:
            rows = [(self._key(rule), json.dumps(answer, ensure_ascii=False)) for rule, answer in answers.items()]
            database.executemany("REPLACE INTO drafts VALUES (?, ?)", rows)

    def _key(self, rule: str) -> str:
        return digest(self._project + self._more_instructions, one_line(rule))

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return state_database(self._root, "drafts", _SCHEMA)


class _OverTheCap(Unavailable):
    """The next request would cost more than is left."""
