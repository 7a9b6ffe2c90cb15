import click

from reflect.cli.options import NOTES, Session, reflect_command, write_options
from reflect.cli.output import report_change


@reflect_command("correct", NOTES, 'correct m-staging-runs-postgres-16-9c1d "Staging runs Postgres 17"')
@click.argument("note_id", metavar="ID")
@click.argument("text")
@click.option("--occurred-at", metavar="DATE", help="When the new state of things began.")
@write_options
def command(session: Session, note_id: str, text: str, occurred_at: str | None, dry_run: bool, as_json: bool) -> None:
    """Supersede a note with a new one.

    The old one stays for audits and --as-of, and what was derived from it goes stale.
    """
    note = session.open().correct(note_id, text, occurred_at=occurred_at, dry_run=dry_run)
    report_change(note.applied, f"{note.id} supersedes {note.supersedes[0]}", note.to_json(), as_json=as_json)
