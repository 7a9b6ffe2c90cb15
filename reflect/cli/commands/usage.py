import click

from reflect.cli.options import AGENTS, Session, json_option, reflect_command
from reflect.cli.output import print_json, print_table, tell, warn
from reflect.model.text import count


@reflect_command("usage", AGENTS, "usage", "usage --by project,model --since 2026-06-01")
@click.option("--by", multiple=True, metavar="GROUPS", help="Any of day (the default), project, host and model.")
@click.option("--project", metavar="NAME", help="Only this project, by name or folder.")
@click.option("--since", metavar="DATE", help="From this day on.")
@click.option("--until", metavar="DATE", help="Up to this day.")
@json_option
def command(
    session: Session, by: tuple[str, ...], project: str | None, since: str | None, until: str | None, as_json: bool
) -> None:
    """Show the tokens that agents used, and what reflect injected and spent."""
    from reflect.kb.exchange import Exchange

    groups = ",".join(by).lower().replace(",", " ").split() or ["day"]
    report = Exchange(session.open()).usage(groups, project=project, since=since, until=until)
    groups, total = report["by"], report["total"]
    if as_json:
        print_json(report)
    elif report["rows"]:
        rows = [
            [*(row.get(name, "") or "-" * (name in row) for name in groups), *(f"{row[name]:,}" for name in total)]
            for row in (*report["rows"], {groups[0]: "total", **total})
        ]
        print_table(rows, (*groups, *total))
    else:
        tell("No token counts were found.")
    if report["unread"]:
        warn([f"not counted until `reflect learn --all` has run: {count(report['unread'], 'transcript')}"])
