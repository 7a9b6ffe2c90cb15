from typing import Any

import click

from reflect.cli.options import AGENTS, Invocation, json_option, reflect_command
from reflect.cli.output import print_json, print_table, say, tell
from reflect.text.strings import count, one_line

_COLUMNS = ("said", "shown", "warned", "blocked", "broken", "repeated", "tokens")
_NEED_A_GUARD = ("warned", "blocked", "broken")
_BAR = 20


@reflect_command("stats", AGENTS, "stats", "stats --json", "stats --weekly --weeks 26")
@click.option("--weekly", is_flag=True, help="Only the chart by week.")
@click.option("--weeks", type=click.IntRange(1), default=12, show_default=True, metavar="N", help="The chart's length.")
@click.option("--skills", "only_skills", is_flag=True, help="Only the accepted skills, and how often each was used.")
@json_option
def command(session: Invocation, weekly: bool, weeks: int, only_skills: bool, as_json: bool) -> None:
    """Show whether each lesson worked, and whether you repeat yourself less."""
    guards = session.open().guards
    if weekly:
        present = print_json if as_json else _chart
        present(guards.weekly(weeks))
        return
    if only_skills:
        present_skills = print_json if as_json else _skill_table
        present_skills(guards.skills())
        return
    rows, suggestions = guards.stats(), guards.suggestions()
    if as_json:
        print_json([{**row, "suggestions": [s.to_json() for s in suggestions if s.id == row["id"]]} for row in rows])
        return
    skills = guards.skills()
    if not rows and not skills:
        tell("There are no patterns yet. Run `reflect` in a project where you have corrected an agent.")
        return
    if rows:
        _table(rows)
        _guard_table([row for row in rows if row["action"]])
        say()
    if skills:
        _skill_table(skills)
        say()
    _chart(guards.weekly(weeks))
    for suggestion in suggestions:
        say(f"\n{suggestion.title}", bold=True)
        say(f"  {suggestion.why} {suggestion.offer}\n  $ {suggestion.command}")


def _table(rows: list[dict[str, Any]]) -> None:
    print_table([_cells(row) for row in rows], ("Lesson", "Guard", *map(str.capitalize, _COLUMNS), "Pattern"))
    if any(row["too_few"] for row in rows):
        say("* too few to mean anything yet", dim=True)


def _guard_table(rows: list[dict[str, Any]]) -> None:
    if rows:
        say()
        cells = [
            (one_line(row["title"], 40), _kept(row["before"]), (row["switched_on"] or "-")[:10], _kept(row["after"]))
            for row in rows
        ]
        print_table(cells, ("Guard", "Kept before", "Switched on", "Kept after"))


def _skill_table(rows: list[dict[str, Any]]) -> None:
    if not rows:
        tell("No skill has been accepted yet. `reflect review` shows those that wait.")
        return
    cells = [(f"/{row['name']}", f"{row['used']:,}", f"{row['by_hand']:,}", row["id"]) for row in rows]
    print_table(cells, ("Skill", "Used", "By hand", "Id"))


def _kept(counts: dict[str, int]) -> str:
    return f"{counts['kept']:,} of {counts['applied']:,}" if counts["applied"] else "-"


def _cells(row: dict[str, Any]) -> list[str]:
    state = (row["action"] or "advice") if row["status"] == "active" else row["status"]
    uncounted = () if row["action"] else _NEED_A_GUARD
    counts = ["-" if name in uncounted and not row[name] else f"{row[name]:,}" for name in _COLUMNS]
    return [one_line(row["title"], 40), state, *counts, f"{row['id']} *" if row["too_few"] else row["id"]]


def _chart(weeks: list[dict[str, Any]]) -> None:
    if not weeks:
        tell("There is no chart yet: no dated turns have been read on this machine.")
        return
    say("Repeated corrections per 100 turns, by week", bold=True)
    highest = max(week["per_hundred"] or 0 for week in weeks) or 1
    for week in weeks:
        if not week["turns"]:
            say(f"{week['week']}  no turns", dim=True)
            continue
        length = max(round(_BAR * week["per_hundred"] / highest), 1) if week["repeated"] else 0
        block, remark = ("░", ", too few to mean anything") if week["too_few"] else ("█", "")
        counts = f"{week['repeated']} in {count(week['turns'], 'turn')}"
        say(f"{week['week']}  {block * length:{_BAR}} {week['per_hundred']:5.1f}  {counts}{remark}")
