"""Changing the notes: `remember`, `correct`, `forget` and `undo`."""

import shlex
import sys

import click

from reflect.cli.options import NOTES, Invocation, reflect_command, write_options
from reflect.cli.output import report_change, tell
from reflect.model.note import TYPES
from reflect.text.decoding import decode
from reflect.text.strings import one_line


@reflect_command(
    "remember",
    NOTES,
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
def remember(
    session: Invocation,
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


@reflect_command("correct", NOTES, 'correct m-staging-runs-postgres-16-9c1d "Staging runs Postgres 17"')
@click.argument("note_id", metavar="ID")
@click.argument("text")
@click.option("--occurred-at", metavar="DATE", help="When the new state of things began.")
@write_options
def correct(
    session: Invocation, note_id: str, text: str, occurred_at: str | None, dry_run: bool, as_json: bool
) -> None:
    """Supersede a note with a new one.

    The old one stays for audits and --as-of, and what was derived from it goes stale. For one quote of a lesson, it
    offers to correct the lesson itself.
    """
    from reflect.learn.editing import lesson_behind

    kb = session.open()
    if lesson := lesson_behind(kb.workspace.readable(), note_id):
        question = f"That is one quote of the lesson “{lesson.lesson}”. Correct the lesson itself?"
        if sys.stdin.isatty() and not as_json and click.confirm(one_line(question), default=True, err=True):
            note_id, lesson = lesson.id, None
    note = kb.correct(note_id, text, occurred_at=occurred_at, dry_run=dry_run)
    report_change(note.applied, f"{note.id} supersedes {note.supersedes[0]}", note.to_json(), as_json=as_json)
    if lesson and lesson.proof_count > 1:
        command = shlex.join(["reflect", "correct", lesson.id, text])
        tell(f"Agents are still given “{lesson.lesson}”, on its other quotes. To correct it too: {command}")


@reflect_command("forget", NOTES, "forget p-use-uv-not-pip-81d0")
@click.argument("note_id", metavar="ID")
@write_options
def forget(session: Invocation, note_id: str, dry_run: bool, as_json: bool) -> None:
    """Expire a note, so that it is no longer recalled.

    Its file stays for audits. To remove every trace of one, use purge.
    """
    note = session.open().forget(note_id, dry_run=dry_run)
    message = f"Expired {note.id}" if note.applied.paths else f"{note.id} is expired already."
    report_change(note.applied, message, note.to_json(), as_json=as_json)


@reflect_command("undo", NOTES, "undo", "undo 3f9a1c2 --dry-run")
@click.argument("named", metavar="[COMMIT]", required=False)
@write_options
def undo(session: Invocation, named: str | None, dry_run: bool, as_json: bool) -> None:
    """Revert the last change that you asked for, or the one in COMMIT, as a new commit.

    Run it again to go further back. What you undo is not learned again from the same evidence.
    """
    commit, applied = session.open().undo(named, dry_run=dry_run)
    report_change(applied, f"Undid “{commit.subject}”", {"undone": commit.to_json()}, as_json=as_json)
