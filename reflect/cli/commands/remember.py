import sys

import click

from reflect.cli.options import EVERYDAY, Session, reflect_command, write_options
from reflect.cli.output import report_change
from reflect.model.note import TYPES
from reflect.text.encoding import decode


@reflect_command(
    "remember",
    EVERYDAY,
    'remember "Staging runs Postgres 16" --type fact',
    'remember "The deploy failed on a DNS timeout" --type event --occurred-at yesterday',
    'remember "Answer in British English" --global --important',
)
@click.argument("text")
@click.option("--type", "note_type", type=click.Choice(TYPES, case_sensitive=False), help="What sort of memory it is.")
@click.option("--occurred-at", metavar="DATE", help="When it happened.")
@click.option("--tag", "tags", multiple=True, help="A label. May be repeated.")
@click.option("--entity", "entities", multiple=True, help="Who or what it is about. May be repeated.")
@click.option("--project", metavar="NAME", help="The project that it holds for. By default, the repository you are in.")
@click.option("--global", "everywhere", is_flag=True, help="It holds for every project.")
@click.option("--important", is_flag=True, help="Give it to agents at the start of every session.")
@write_options
def command(
    session: Session,
    text: str,
    note_type: str | None,
    occurred_at: str | None,
    tags: tuple[str, ...],
    entities: tuple[str, ...],
    project: str | None,
    everywhere: bool,
    important: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Add a memory. TEXT may be - to read it from stdin."""
    if project and everywhere:
        raise click.UsageError("Give --project or --global, not both.")
    kb = session.open()
    note = kb.remember(
        decode(sys.stdin.buffer.read())[0] if text == "-" else text,
        type=note_type,
        occurred_at=occurred_at,
        tags=tags,
        entities=entities,
        project=None if everywhere else project or kb.current_project,
        important=important,
        dry_run=dry_run,
    )
    message = (
        f"{'Remembered' if note.applied.paths else 'Known already as'} {note.id}, for {note.project or 'every project'}"
    )
    report_change(note.applied, message, note.to_json(), as_json=as_json)
