import click

from reflect.cli.options import NOTES, Session, json_option, reflect_command
from reflect.cli.output import print_json, print_table, tell, warn
from reflect.errors import InvalidInput
from reflect.model.dates import format_day
from reflect.model.note import STATUSES, kind_named


@reflect_command("list", NOTES, "list patterns", "list corrections --status superseded --json")
@click.argument("kind", required=False)
@click.option("--status", type=click.Choice(STATUSES, case_sensitive=False), help="Only notes with this status.")
@json_option
def command(session: Session, kind: str | None, status: str | None, as_json: bool) -> None:
    """List memories, corrections, patterns, skills, episodes or all notes."""
    try:
        kind = kind and kind_named(kind)
    except InvalidInput as error:
        raise click.UsageError(error.explain()) from error
    kb = session.open()
    notes = kb.notes(kind, status=status)
    warn(kb.trouble())
    if as_json:
        print_json([note.to_json() for note in notes])
    elif notes:
        notes.sort(key=lambda note: format_day(note.when))
        print_table([(note.id, format_day(note.when), note.status, note.title) for note in notes])
    else:
        tell("None yet." if not status else f"None that is {status}.")
