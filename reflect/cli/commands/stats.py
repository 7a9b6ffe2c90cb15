from typing import Any

import click

from reflect.cli.options import AGENTS, Session, json_option, reflect_command
from reflect.cli.output import print_json, print_table, say, tell
from reflect.model.text import count, one_line

_COLUMNS = ("shown", "warned", "blocked", "broken", "repeated", "tokens")
_BAR = 20


@reflect_command("stats", AGENTS, "stats", "stats --json", "stats --weekly --weeks 26")
@click.option("--weekly", is_flag=True, help="Only the chart by week.")
@click.option("--weeks", type=click.IntRange(1), default=12, metavar="N", help="How many weeks the chart has.")
@json_option
def command(session: Session, weekly: bool, weeks: int, as_json: bool) -> None:
    """Show whether each lesson worked, and whether you repeat yourself less."""
    from reflect.kb.guards import Guards

    guards = Guards(session.open())
    if weekly:
        (print_json if as_json else _chart)(guards.weekly(weeks))
        return
    rows, suggestions = guards.stats(), guards.suggestions()
    if as_json:
        print_json([{**row, "suggestions": [s.to_json() for s in suggestions if s.id == row["id"]]} for row in rows])
        return
    if not rows:
        tell("There are no patterns yet. Run `reflect` in a project where you have corrected an agent.")
        return
    _table(rows)
    say()
    _chart(guards.weekly(weeks))
    for suggestion in suggestions:
        say(f"\n{suggestion.title}", bold=True)
        say(f"  {suggestion.why} {suggestion.offer}\n  $ {suggestion.command}")


def _table(rows: list[dict[str, Any]]) -> None:
    cells = [
        (
            one_line(row["title"], 40),
            row["action"] or "advice" if row["status"] == "active" else row["status"],
            *(
                f"{row[name]:,}" if row["action"] or name not in _COLUMNS[1:4] or row[name] else "-"
                for name in _COLUMNS
            ),
            row["id"] + " *" * row["too_few"],
        )
        for row in rows
    ]
    print_table(cells, ("Lesson", "Guard", *map(str.capitalize, _COLUMNS), "Pattern"))
    if any(row["too_few"] for row in rows):
        say("* too few to mean anything yet", dim=True)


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
        length = max(round(_BAR * week["per_hundred"] / highest), bool(week["repeated"]))
        bar, counts = (
            ("░" if week["too_few"] else "█") * length,
            f"{week['repeated']} in {count(week['turns'], 'turn')}",
        )
        remark = ", too few to mean anything" * week["too_few"]
        say(f"{week['week']}  {bar:{_BAR}} {week['per_hundred']:5.1f}  {counts}{remark}")
