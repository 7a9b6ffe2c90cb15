from typing import TYPE_CHECKING

import click

from reflect.cli.options import TEAM, Session, reflect_command, write_options
from reflect.cli.output import print_diff, print_json, say, tell, warn
from reflect.errors import ReflectError
from reflect.model.text import count

if TYPE_CHECKING:
    from reflect.team.sync import Synced


@reflect_command("sync", TEAM, "sync", "sync --dry-run", "sync --keep mine")
@click.option(
    "--keep", type=click.Choice(["mine", "theirs"]), help="The side that wins where both changed the same lines."
)
@write_options
def command(session: Session, keep: str | None, dry_run: bool, as_json: bool) -> None:
    """Pull, merge and push your knowledge base and your teams'.

    Hand edits are committed first. It never forces a push, and never waits for a password.
    """
    from reflect.kb.team import Team

    done, failures = Team(session.open()).sync(keep=keep, dry_run=dry_run)
    if as_json:
        errors = [{"error": str(error), "remedy": error.remedy} for error in failures]
        print_json({"synced": [result.to_json() for result in done], "errors": errors})
    for result in done:
        if not as_json:
            _present(result)
        warn(result.notices)
        if result.waiting:
            warn([f"not in force until you run `reflect trust {result.root}`: {', '.join(result.waiting)}"])
    if dry_run and not as_json:
        tell("Dry run: nothing was changed.")
    if failures:
        raise ReflectError("\n".join(error.explain() for error in failures))


def _present(result: "Synced") -> None:
    print_diff(result.diff)
    unit, where = ("commit", f"{result.root} and {result.remote}") if result.remote else ("change", result.root)
    steps = [
        f"committed hand edits to {count(len(result.committed), 'file')}" * bool(result.committed),
        f"pulled {count(result.pulled, unit)}" * bool(result.pulled),
        f"pushed {count(result.pushed, unit)}" * bool(result.pushed),
    ]
    did = ", ".join(filter(None, steps))
    say(f"{where}: {'would have ' * bool(did and result.dry_run)}{did or 'up to date'}")
    for gone, kept in result.joined.items():
        say(f"  {gone} went into {kept}, which teaches the same")
