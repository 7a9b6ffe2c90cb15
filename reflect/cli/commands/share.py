import shlex
from typing import Any

import click

from reflect.cli.options import TEAM, Session, reflect_command, write_options
from reflect.cli.output import report_change, tell, warn


@reflect_command(
    "share",
    TEAM,
    "share p-use-uv-not-pip-81d0 --dry-run",
    "share p-use-uv-not-pip-81d0 --branch",
    'share p-use-uv-not-pip-81d0 --to ~/team-kb --title "Add dependencies with uv"',
)
@click.argument("note_id", metavar="ID")
@click.option(
    "--to",
    metavar="PATH",
    help="A team's knowledge base, by its path or its folder's name. By default, this project's kb/.",
)
@click.option("--branch", is_flag=False, flag_value="-", metavar="[NAME]", help="Leave the commit on a new branch.")
@click.option("--title", default="", metavar="TEXT", help="The lesson in words meant for others.")
@click.option("--with-quotes", is_flag=True, help="Include what you said to the agent.")
@click.option("--global", "everywhere", is_flag=True, help="Share it whichever project it was learned in.")
@click.option("--replace", is_flag=True, help="Overwrite a copy that somebody has edited.")
@write_options
def command(session: Session, /, note_id: str, as_json: bool, **options: Any) -> None:
    """Copy an accepted pattern or skill to the project's or a team's knowledge base.

    The copy has no quotes, transcript paths or session ids. Nothing is pushed.
    """
    shared = session.open().team.share(note_id, **options)
    note, applied = shared.note, shared.applied
    message = f"{'Shared' if applied.paths else 'Shared already:'} {note.id} as {shared.root}/{note.path}"
    report_change(applied, message, {**note.to_json(), "root": shared.root}, as_json=as_json)
    warn(shared.notices)
    if applied.branch and not as_json:
        tell(f"For a review: {shlex.join(['git', '-C', shared.root, 'push', 'origin', applied.branch])}")
