"""Has a judge draft guards for any rules, in batches and under a cap. A rule that it has answered is never sent again."""

import json
import math
import sqlite3
from collections.abc import Callable, Sequence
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
from reflect.state.activity import Activity, Event
from reflect.state.database import state_database
from reflect.store.redaction.redact import redact_fields
from reflect.text.strings import estimate_tokens, one_line

BATCH = 80
_SMALLEST_BATCH = 5
_SCHEMA = "CREATE TABLE IF NOT EXISTS drafts (rule TEXT PRIMARY KEY, answer TEXT)"
_FIXED_TOKENS = estimate_tokens(with_schema(judge_prompt.INSTRUCTIONS, judge_prompt.SCHEMA))
# All three are measured on real histories.
_INVENTORY_TOKENS = 450
_RULE_TOKENS = 35
_ANSWER_TOKENS = 25


@dataclass
class Drafting:
    """The drafts by rule, and what they cost. A rule that is not among them has had no answer."""

    drafts: dict[str, Draft] = field(default_factory=dict)
    input_tokens: int = 0
    output_tokens: int = 0
    capped: bool = False
    failure: str | None = None
    """Why the judge had to stop."""


def estimate_drafting(rules: int) -> int:
    """Tokens in and out for so many rules of one project."""
    return math.ceil(rules / BATCH) * (_FIXED_TOKENS + _INVENTORY_TOKENS) + rules * (_RULE_TOKENS + _ANSWER_TOKENS)


def kept_drafts(root: str, project: str | None, rules: Sequence[str]) -> dict[str, Draft]:
    """What a judge has answered for these rules before. It costs nothing."""
    by_key = {_key(project, rule): rule for rule in rules}
    query = "SELECT rule, answer FROM drafts WHERE rule IN (SELECT value FROM json_each(?))"
    with _open(root) as database:
        answers = dict(database.execute(query, (json.dumps([*by_key]),)))
    return {
        rule: read_draft(json.loads(answers[_key(project, rule)])) for rule in rules if _key(project, rule) in answers
    }


def draft_with_judge(
    llm: Llm, root: str, project: str | None, rules: Sequence[str], inventory: Callable[[], Inventory], cap: int
) -> Drafting:
    """`root` is the knowledge base that keeps the answers, and `cap` the tokens that may be spent, in and out.

    `inventory` is only called if there is something to ask. Never raises for a judge that fails.
    """
    result = Drafting(kept_drafts(root, project, rules))
    waiting, size = [rule for rule in dict.fromkeys(rules) if rule not in result.drafts], BATCH
    facts = inventory() if waiting else Inventory()
    while batch := waiting[:size]:
        question = judge_prompt.question(batch, facts)
        cost = _FIXED_TOKENS + estimate_tokens(question) + len(batch) * _ANSWER_TOKENS
        can_be_halved = len(batch) > _SMALLEST_BATCH
        try:
            if cost <= cap - result.input_tokens - result.output_tokens:
                _ask(llm, root, project, batch, question, result)
                waiting = waiting[len(batch) :]
                continue
            result.capped = not can_be_halved
        except Unavailable as error:
            if not (isinstance(error, CutOff) and can_be_halved):
                result.failure = error.explain()
        if result.capped or result.failure:
            break
        size = len(batch) // 2
    return result


def _ask(llm: Llm, root: str, project: str | None, rules: Sequence[str], question: str, result: Drafting) -> None:
    def spend(input_tokens: int, output_tokens: int) -> None:
        result.input_tokens += input_tokens
        result.output_tokens += output_tokens
        tokens = input_tokens + output_tokens
        Activity(root).record([Event("spent", host=llm.name, project=project or "", tokens=tokens, detail="judge")])

    try:
        answer = llm.ask(judge_prompt.INSTRUCTIONS, question, judge_prompt.SCHEMA)
    except BadAnswer as error:
        spend(error.input_tokens, error.output_tokens)
        raise
    by_number: dict[int, dict[str, Any]] = {each["n"]: redact_fields(each) for each in answer.data["drafts"]}
    answers = {rule: by_number.get(number, {}) for number, rule in enumerate(rules, 1)}
    with _open(root) as database:
        rows = [(_key(project, rule), json.dumps(each)) for rule, each in answers.items()]
        database.executemany("REPLACE INTO drafts VALUES (?, ?)", rows)
    spend(answer.input_tokens, answer.output_tokens)
    result.drafts |= {rule: read_draft(each) for rule, each in answers.items()}


def _key(project: str | None, rule: str) -> str:
    return digest(project or "", one_line(rule))


def _open(root: str) -> AbstractContextManager[sqlite3.Connection]:
    return state_database(root, "drafts", _SCHEMA)
