import click

from reflect.cli.options import NOTES, Session, reflect_command, write_options
from reflect.cli.output import report_change


@reflect_command("forget", NOTES, "forget p-use-uv-not-pip-81d0")
@click.argument("note_id", metavar="ID")
@write_options
def command(session: Session, note_id: str, dry_run: bool, as_json: bool) -> None:
    """Expire a note, so that it is no longer recalled.

    Its file stays for audits. To remove every trace of one, use purge.
    """
    note = session.open().forget(note_id, dry_run=dry_run)
    message = f"Expired {note.id}" if note.applied.paths else f"{note.id} is expired already."
    report_change(note.applied, message, note.to_json(), as_json=as_json)
