"""What `install` and `uninstall` share: the scope, and how their outcome is shown."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reflect.cli.output import print_diff, print_json, say, tell
from reflect.store.projects.identity import identify

if TYPE_CHECKING:
    from reflect.hosts.wiring.operations import Outcome


scope_option = click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    help="Whose settings to change: yours for every project (the default), or this repository's.",
)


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
    if not as_json and (dry_run or not outcomes):
        tell("Dry run: nothing was changed." if outcomes else "No host has reflect installed at this scope.")
    if any(outcome.error for outcome in outcomes):
        raise click.exceptions.Exit(1)
