"""The Hindsight mirror: `hindsight`."""

import json
import os
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from reflect.cli.options import TEAM, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import print_json, print_listing, print_table, report_write, warn
from reflect.text.strings import count, one_line

if TYPE_CHECKING:
    from reflect.hindsight.hindsight import Hindsight
    from reflect.hindsight.mirror import Mirrored

hindsight_group = reflect_group(
    "hindsight", TEAM, "Mirror notes to a Hindsight server.", "hindsight status", "hindsight sync"
)


def _hindsight(session: Invocation, settings: str = "{}") -> "Hindsight":
    from reflect.hindsight.hindsight import Hindsight

    return Hindsight(session.open(settings=json.loads(settings)).workspace)


def _report(done: "Mirrored", dry_run: bool, as_json: bool) -> None:
    diff = "\n".join([*(f"+  {name}" for name in done.sent), *(f"-  {name}" for name in done.deleted)])
    message = f"Sent {count(len(done.sent), 'note')}, deleted {len(done.deleted):,}."
    report_write({**asdict(done), "dry_run": dry_run}, message, diff=diff, dry_run=dry_run, as_json=as_json)
    warn(f"{name} was refused: {why}" for name, why in done.refused.items())
    if done.refused:
        raise click.exceptions.Exit(1)


@reflect_command("status", TEAM, "hindsight status", group=hindsight_group)
@json_option
def status(session: Invocation, as_json: bool) -> None:
    """Show the mode, the bank and the queue. Exits 1 if the server cannot be used."""
    found = _hindsight(session).status()
    rows = [(name.replace("_", " "), value) for name, value in found.items() if value not in (None, "", {})]
    if as_json:
        print_json(found)
    else:
        print_table(rows)
    if "error" in found:
        raise click.exceptions.Exit(1)


@reflect_command("sync", TEAM, "hindsight sync", group=hindsight_group)
@write_options
def sync(session: Invocation, dry_run: bool, as_json: bool) -> None:
    """Send the new, changed and deleted notes now."""
    _report(_hindsight(session).sync(dry_run=dry_run), dry_run, as_json)


@reflect_command("reconcile", TEAM, "hindsight reconcile --dry-run", group=hindsight_group)
@write_options
def reconcile(session: Invocation, dry_run: bool, as_json: bool) -> None:
    """Check the bank against the files, and repair it."""
    _report(_hindsight(session).sync(reconcile=True, dry_run=dry_run), dry_run, as_json)


@reflect_command("clear", TEAM, "hindsight clear", group=hindsight_group)
@write_options
def clear(session: Invocation, dry_run: bool, as_json: bool) -> None:
    """Delete this knowledge base's notes from the bank."""
    _report(_hindsight(session).clear(dry_run=dry_run), dry_run, as_json)


@reflect_command("log", TEAM, "hindsight log -n 5", group=hindsight_group)
@click.option("-n", "--limit", type=click.IntRange(min=1), default=20, metavar="N", help="The latest N queries.")
@json_option
def log(session: Invocation, limit: int, as_json: bool) -> None:
    """Show the queries that shadow mode repeated, with both answers."""
    entries = _hindsight(session).shadowed(limit)
    rows = [
        (
            each["at"],
            f"{theirs.get('shared', 0)} of {len(each['results'])}",
            f"{each['tokens']} / {theirs.get('tokens', '-')}",
            f"{each['milliseconds']:.0f} / {theirs.get('milliseconds', 'refused')}",
            one_line(each["query"], 60),
        )
        for each, theirs in ((each, each["hindsight"]) for each in entries)
    ]
    heading = ("AT", "SHARED", "TOKENS, OURS / ITS", "MS, OURS / ITS", "QUERY")
    print_listing(entries, rows, heading, empty="No query has been repeated yet.", as_json=as_json)


@reflect_command("work", TEAM, group=hindsight_group, hidden=True)
@click.argument("settings", default="{}")
def work(session: Invocation, settings: str) -> None:
    """Send what waits. A recall starts this by itself."""
    if hasattr(os, "nice"):
        os.nice(10)
    _hindsight(session, settings).work()
