import click

from reflect.cli.explaining import print_why
from reflect.cli.options import EVERYDAY, Session, json_option, reflect_command
from reflect.cli.output import print_json


@reflect_command("why", EVERYDAY, "why p-use-uv-not-pip-81d0")
@click.argument("note_id", metavar="ID")
@json_option
def command(session: Session, note_id: str, as_json: bool) -> None:
    """Show a note's evidence, what derives from it, its history and its use."""
    (print_json if as_json else print_why)(session.open().why(note_id))
