"""The tokens that were spent: `usage`."""

from typing import Any

import click

from reflect.cli.options import AGENTS, Invocation, json_option, reflect_command
from reflect.cli.output import print_json, print_table, tell, warn
from reflect.text.strings import count


@reflect_command("usage", AGENTS, "usage", "usage --by project,model --since 2026-06-01")
@click.option(
    "--by",
    multiple=True,
    metavar="GROUPS",
    help="Group by day (the default), project, host or model; several with commas.",
)
@click.option("--project", metavar="NAME", help="Only this project, by name or folder.")
@click.option("--since", metavar="DATE", help="From this day on.")
@click.option("--until", metavar="DATE", help="Up to this day.")
@json_option
def usage(
    session: Invocation, by: tuple[str, ...], project: str | None, since: str | None, until: str | None, as_json: bool
) -> None:
    """Show the tokens that agents used, and what reflect injected and spent."""
    groups = ",".join(by).lower().replace(",", " ").split() or ["day"]
    report = session.open().for_learning().exchange.usage(groups, project=project, since=since, until=until)
    if as_json:
        print_json(report)
    elif report["rows"]:
        _table(report)
    else:
        tell("No token counts were found.")
    if report["unread"]:
        warn([f"not counted until `reflect learn --all` has run: {count(report['unread'], 'transcript')}"])


def _table(report: dict[str, Any]) -> None:
    groups, total = report["by"], report["total"]
    rows = [[row[name] or "-" for name in groups] + [f"{row[name]:,}" for name in total] for row in report["rows"]]
    rows.append(["total", *("" for _ in groups[1:]), *(f"{number:,}" for number in total.values())])
    print_table(rows, (*groups, *total))
