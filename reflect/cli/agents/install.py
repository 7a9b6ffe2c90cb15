"""Wiring up the agents: `install` and `uninstall`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reflect.cli.learning.judge_offer import offer_judge
from reflect.cli.options import AGENTS, Invocation, reflect_command, write_options
from reflect.cli.output import end_dry_run, print_diff, print_json, say, tell
from reflect.store import home
from reflect.store.projects.identity import identify

if TYPE_CHECKING:
    from reflect.hosts.wiring.operations import Outcome

scope_option = click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    help="Whose settings to change: yours for every project (the default), or this repository's.",
)


@reflect_command("install", AGENTS, "install", "install codex --scope project --dry-run")
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@scope_option
@write_options
def install(session: Invocation, hosts: tuple[str, ...], scope: str, dry_run: bool, as_json: bool) -> None:
    """Wire up your agents: hooks, the MCP server and the /reflect skill.

    HOST is claude-code, codex, gemini, copilot, cursor or hermes. With none, those found on this machine are wired.
    Your own settings are kept.
    """
    from reflect.hosts.wiring.operations import install as wire

    root, named = home.locate(session.path)
    if named:
        session.open().workspace.store.require_folder()
    outcomes = wire(hosts, project=project_folder(scope), kb=Path(root) if named else None, dry_run=dry_run)
    present(outcomes, "installed", "nothing to change", dry_run=dry_run, as_json=as_json)
    if not (dry_run or as_json):
        offer_judge(session.open(), all_projects=True, unless_idle=False)


@reflect_command("uninstall", AGENTS, "uninstall", "uninstall codex --scope project")
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@scope_option
@write_options
def uninstall(_session: Invocation, hosts: tuple[str, ...], scope: str, dry_run: bool, as_json: bool) -> None:
    """Take out what `install` added, from these hosts or from all.

    The knowledge base is left as it is.
    """
    from reflect.hosts.wiring.operations import uninstall as unwire

    outcomes = unwire(hosts, project=project_folder(scope), dry_run=dry_run)
    present(outcomes, "removed", "nothing to remove", dry_run=dry_run, as_json=as_json)


def project_folder(scope: str) -> Path | None:
    """None stands for the user's own settings."""
    return Path(identify(os.getcwd()).root) if scope == "project" else None


def present(outcomes: Sequence["Outcome"], done: str, unchanged: str, *, dry_run: bool, as_json: bool) -> None:
    """Says `done` or `unchanged` of each host, and exits 1 if any of them failed."""
    if as_json:
        print_json({"hosts": [outcome.to_json() for outcome in outcomes], "dry_run": dry_run})
    for outcome in outcomes:
        if outcome.error:
            tell(f"Error: {outcome.host}: {outcome.error}")
        elif not as_json:
            print_diff(outcome.diff)
            if not (dry_run and outcome.files):
                say(f"{outcome.host}: {done if outcome.files else unchanged}", bold=True)
                for file in outcome.files:
                    say(f"  {file}", dim=True)
            for note in outcome.notes:
                if dry_run:
                    tell(f"{outcome.host}: {note}")
                else:
                    say(f"  {note}")
    if not (as_json or outcomes):
        tell("No host has reflect installed at this scope.")
    elif dry_run and not as_json:
        end_dry_run()
    if any(outcome.error for outcome in outcomes):
        raise click.exceptions.Exit(1)
