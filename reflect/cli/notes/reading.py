"""Reading the notes and their history: `list`, `show` and `log`."""

import click

from reflect.cli.options import NOTES, Invocation, json_option, reflect_command
from reflect.cli.output import print_diff, print_json, print_table, say, say_styled, styled, tell, warn
from reflect.errors import InvalidInput
from reflect.model.dates import format_day, format_minute
from reflect.model.note import STATUSES, kind_named

_LABELS = {None: "  (by hand)", "background": "  (background)"}


@reflect_command("list", NOTES, "list patterns", "list corrections --status superseded --json")
@click.argument("kind", required=False)
@click.option("--status", type=click.Choice(STATUSES, case_sensitive=False), help="Only notes with this status.")
@json_option
def list_(session: Invocation, kind: str | None, status: str | None, as_json: bool) -> None:
    """List memories, corrections, patterns, skills, episodes or all notes."""
    try:
        kind = kind and kind_named(kind)
    except InvalidInput as error:
        raise click.UsageError(error.explain()) from error
    kb = session.open()
    notes = kb.notes(kind, status=status)
    warn(kb.workspace.index.trouble())
    if as_json:
        print_json([note.to_json() for note in notes])
    elif notes:
        notes.sort(key=lambda note: format_day(note.when))
        print_table([(note.id, format_day(note.when), note.status, note.title) for note in notes])
    else:
        tell("None yet." if not status else f"None that is {status}.")


@reflect_command("show", NOTES, "show p-use-uv-not-pip-81d0", "show 81d0", "show memories/staging.md --json")
@click.argument("note_id", metavar="ID")
@json_option
def show(session: Invocation, note_id: str, as_json: bool) -> None:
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


@reflect_command("log", NOTES, "log", "log p-use-uv-not-pip-81d0 -p")
@click.argument("note_id", required=False, metavar="[ID]")
@click.option("-n", "--limit", type=click.IntRange(min=1), default=20, metavar="N", help="At most N commits (20).")
@click.option("-p", "--patch", is_flag=True, help="Show each commit's reasons and diff.")
@json_option
def log(session: Invocation, note_id: str | None, limit: int, patch: bool, as_json: bool) -> None:
    """Show the history of the knowledge base, or of one note."""
    from reflect.index.deleted import present_or_deleted
    from reflect.store.git import history

    kb = session.open()
    commits, path = (
        kb.log(note_id, limit),
        present_or_deleted(kb.workspace.readable(), note_id).path if note_id else ".",
    )
    diffs = {commit.id: history.patch(kb.root, commit.id, path) for commit in commits if patch}
    if as_json:
        print_json([commit.to_json() | ({"diff": diffs[commit.id]} if patch else {}) for commit in commits])
        return
    for commit in commits:
        origin = styled(_LABELS.get(commit.origin, ""), dim=True)
        say_styled(styled(commit.id[:7], fg="yellow"), styled(f" {format_minute(commit.at)} {commit.subject}"), origin)
        if patch:
            say(f"\n{commit.body}\n" if commit.body else "")
            print_diff(diffs[commit.id])
    if not commits:
        tell("No commits yet.")
