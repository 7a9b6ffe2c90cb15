"""How often each accepted skill was used, and how often its job was still spelled out by hand. Local state."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from reflect.index.index import Index
from reflect.model.ledger import in_force
from reflect.model.skill import skill_name
from reflect.state.turn_log import TurnLog

if TYPE_CHECKING:
    from reflect.learn.skills.runs import Run


def record_runs(log: TurnLog, skill: str, used: Sequence["Run"], by_hand: Sequence["Run"]) -> None:
    """A run that is recorded already counts once. One with no time cannot be told from those before the skill."""
    rows = [
        (skill, run.session, run.at.timestamp(), is_use)
        for runs, is_use in ((by_hand, 0), (used, 1))
        for run in runs
        if run.at
    ]
    log.database.executemany("REPLACE INTO skill_runs VALUES (?, ?, ?, ?)", rows)


def skill_usage(index: Index, log: TurnLog) -> list[dict[str, Any]]:
    """One row for each accepted skill. `by_hand` counts from its acceptance."""
    verdicts = in_force(index.entries("verdict", "undo"))
    accepted_at = {entry.id: datetime.fromisoformat(entry.at) for entry in verdicts if entry.id.startswith("s-")}
    rows = []
    for skill in index.usable_notes("skill"):
        if skill.accepted:
            since = accepted_at.get(skill.id) or skill.learned_at
            query = "SELECT total(used), total(NOT used) FROM skill_runs WHERE skill = ? AND at >= ?"
            used, by_hand = log.database.execute(query, (skill.id, since.timestamp() if since else 0)).fetchone()
            row = {"id": skill.id, "name": skill_name(skill), "title": skill.title, "project": skill.project}
            rows.append(row | {"used": int(used), "by_hand": int(by_hand)})
    return sorted(rows, key=lambda row: (-row["used"] - row["by_hand"], row["id"]))
