"""What agents tell each other: `crew` and `discover`."""

import sys
from typing import Any

import click

from reflect.cli.options import TEAM, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import print_json, report_change, say, tell
from reflect.text.decoding import decode
from reflect.text.markdown import block_quote
from reflect.text.strings import one_line

crew_group = reflect_group(
    "crew", TEAM, "Pass messages between agents.", 'crew send tester "The build is green"', "crew inbox", "crew history"
)
agent_option = click.option(
    "--agent", metavar="NAME", help="Who you are. By default, the setting `agent` (REFLECT_AGENT)."
)


@reflect_command("send", TEAM, 'crew send tester "The build is green" --agent builder', group=crew_group)
@click.argument("to")
@click.argument("text")
@agent_option
@click.option("--nudge/--no-nudge", default=True, help="Tell the tmux pane of that name that there is mail.")
@click.option("--wake", is_flag=True, help="Also type that notice into the pane, and press Enter.")
@write_options
def send(
    session: Invocation, to: str, text: str, agent: str | None, nudge: bool, wake: bool, dry_run: bool, as_json: bool
) -> None:
    """Leave a message for an agent, or for `all`. TEXT may be - to read it from stdin."""
    from reflect.team import crew

    team = session.open(by="agent").team
    text = decode(sys.stdin.buffer.read())[0] if text == "-" else text
    sent = team.send(to, text, agent=agent, dry_run=dry_run)
    nudged = nudge and not dry_run and crew.nudge(to, wake=wake)
    summary = f"Sent to {sent.message['to']}" + (", and nudged their pane" if nudged else "")
    report_change(sent.applied, summary, {**sent.message, "nudged": nudged}, as_json=as_json)


@reflect_command("inbox", TEAM, "crew inbox --agent tester", group=crew_group)
@agent_option
@click.option("--dry-run", is_flag=True, help="Leave the messages unread.")
@json_option
def inbox(session: Invocation, agent: str | None, dry_run: bool, as_json: bool) -> None:
    """Show your unread messages, and mark them read."""
    from reflect.team.board import agent_name

    kb = session.open()
    nothing = f"No unread messages for {agent_name(kb.workspace, agent)}."
    _present(kb.team.inbox(agent, mark=not dry_run), nothing, as_json)


@reflect_command("history", TEAM, "crew history --agent tester -n 10", group=crew_group)
@click.option("--agent", metavar="NAME", help="Only what this agent sent or got.")
@click.option("-n", "--limit", type=click.IntRange(min=1), default=50, show_default=True, help="How many to show.")
@json_option
def history(session: Invocation, agent: str | None, limit: int, as_json: bool) -> None:
    """Show the last messages, read or not."""
    _present(session.open().team.history(agent, limit=limit), "No messages.", as_json)


def _present(messages: list[dict[str, Any]], nothing: str, as_json: bool) -> None:
    if as_json:
        print_json(messages)
        return
    if not messages:
        tell(nothing)
    for message in messages:
        say(one_line(f"{message.get('at', '')} {message.get('from', '?')} → {message.get('to', '?')}"), bold=True)
        say(block_quote(message["text"]))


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
def discover(
    session: Invocation,
    text: str,
    agent: str | None,
    confirms: str | None,
    everywhere: bool,
    dry_run: bool,
    as_json: bool,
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
