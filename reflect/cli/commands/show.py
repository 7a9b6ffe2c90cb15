import click

from reflect.cli.options import NOTES, Session, json_option, reflect_command
from reflect.cli.output import print_json, say


@reflect_command("show", NOTES, "show p-use-uv-not-pip-81d0", "show 81d0", "show memories/staging.md --json")
@click.argument("note_id", metavar="ID")
@json_option
def command(session: Session, note_id: str, as_json: bool) -> None:
    """Show one note, by its id, its path, or a unique start or end of its id."""
    from reflect.store.notes.header import render_field

    note = session.open().get(note_id)
    if as_json:
        print_json(note.to_json())
        return
    fields = {
        name: value for name, value in note.to_json().items() if name not in ("text", "title") and value is not False
    }
    say("".join(render_field(name, value) for name, value in fields.items()), dim=True)
    say(note.text or note.title)
