import shlex
from typing import TYPE_CHECKING

import click

from reflect.cli.options import TEAM, Session, reflect_command, write_options
from reflect.cli.output import print_diff, print_json, say, tell, warn
from reflect.errors import ReflectError
from reflect.text.strings import count

if TYPE_CHECKING:
    from reflect.team.sync.sync import Synced


@reflect_command("sync", TEAM, "sync", "sync --dry-run", "sync --keep mine")
@click.option(
    "--keep", type=click.Choice(["mine", "theirs"]), help="The side that wins where both changed the same lines."
)
@write_options
def command(session: Session, keep: str | None, dry_run: bool, as_json: bool) -> None:
    """Pull, merge and push your knowledge base and your teams'.

    Hand edits are committed first. It never forces a push, and never waits for a password.
    """
    report = session.open().team.sync(keep=keep, dry_run=dry_run)
    if as_json:
        print_json(report.to_json())
    for result in report.synced:
        if not as_json:
            _present(result)
        warn(result.notices)
        if result.waiting:
            warn(
                [f"not in force until you run `reflect trust {shlex.quote(result.root)}`: {', '.join(result.waiting)}"]
            )
    if dry_run and not as_json:
        tell("Dry run: nothing was changed.")
    if report.errors:
        raise ReflectError("\n".join(error.explain() for error in report.errors))


def _present(result: "Synced") -> None:
    print_diff(result.diff)
    unit, where = ("commit", f"{result.root} and {result.remote}") if result.remote else ("change", result.root)
    steps = []
    if result.committed:
        steps.append(f"committed hand edits to {count(len(result.committed), 'file')}")
    if result.pulled:
        steps.append(f"pulled {count(result.pulled, unit)}")
    if result.pushed:
        steps.append(f"pushed {count(result.pushed, unit)}")
    did = ", ".join(steps)
    say(f"{where}: would have {did}" if did and result.dry_run else f"{where}: {did or 'up to date'}")
    for gone, kept in result.joined.items():
        say(f"  {gone} went into {kept}, which teaches the same")
