"""The review's cards for broken rules."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from reflect.learn.lessons.lessons import Lessons
from reflect.learn.review.card import Card, Said
from reflect.learn.review.verdict import Verdict
from reflect.model.guard import parse_guard
from reflect.model.note import digest
from reflect.reports.audit.broken import broken_rules
from reflect.reports.audit.ties import add_tied_pattern
from reflect.text.markdown import code_span
from reflect.workspace import Workspace

RULE_PREFIX = "r-"
_BREAKS_SHOWN = 2


def rule_cards(workspace: Workspace) -> Iterator[Card]:
    """Of the project that the workspace is in."""
    return (_card(row, workspace.project.name) for row in broken_rules(workspace))


def _card(row: Mapping[str, Any], project: str) -> Card:
    guard = parse_guard(row["guard"])._replace(action="warn")

    def accept(lessons: Lessons, verdict: Verdict) -> None:
        source = {"file": row["path"], "line": row["line"], "rule": row["words"]}
        chosen = verdict.parsed_guard or guard
        lessons.include(add_tied_pattern(lessons.index, lessons.change, row["text"], project, source, chosen))

    breaks = [f"- {(each['at'] or '')[:10]} {code_span(each['text'], 60)}" for each in row["breaks"][-_BREAKS_SHOWN:]]
    return Card(
        f"{RULE_PREFIX}{digest(project, row['path'], row['text'], length=8)}",
        "rule",
        row["text"],
        project,
        f"{row['id']} was broken {row['broken']} of {row['applied']} times.",
        [_said(each) for each in row["repeats"]],
        body="\n".join(breaks),
        guard=guard,
        actions=("guard",),
        broken_in=row["broken_in"],
        accept_label="Guard",
        accept=accept,
    )


def _said(repeat: Mapping[str, Any]) -> Said:
    return Said(repeat["text"], repeat["source"], repeat["at"] and datetime.fromisoformat(repeat["at"]))
