import click

from reflect.cli.options import TEAM, Session, reflect_command, write_options
from reflect.cli.output import report_change, say


@reflect_command(
    "discover",
    TEAM,
    'discover "The integration tests need TZ=UTC" --agent builder',
    "discover --confirm d-3f9a81d07c --agent tester",
)
@click.argument("text", default="")
@click.option("--agent", metavar="NAME", help="Who found it. By default, the setting `agent` (REFLECT_AGENT).")
@click.option("--confirm", "confirms", metavar="ID", help="Say that another agent's discovery holds.")
@click.option("--global", "everywhere", is_flag=True, help="It holds for every project.")
@write_options
def command(
    session: Session, text: str, agent: str | None, confirms: str | None, everywhere: bool, dry_run: bool, as_json: bool
) -> None:
    """Post what an agent found, for the other agents' next sessions.

    What two agents vouch for is offered to you as a pattern.
    """
    kb = session.open(by="agent")
    project = None if everywhere else kb.current_project
    posted = kb.team.discover(text, agent=agent, confirms=confirms, project=project, dry_run=dry_run)
    message = f"{'Posted' if posted.applied.paths else 'Posted already as'} {posted.note.id}"
    report_change(posted.applied, message, {**posted.note.to_json(), "offered": posted.offered}, as_json=as_json)
    if not (as_json or dry_run):
        for pattern in posted.offered:
            say(f"Two agents have found this, so {pattern} waits for `reflect review`.")
