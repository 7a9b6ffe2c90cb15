from reflect.cli.options import NOTES, Session, reflect_command, write_options
from reflect.cli.output import report_change


@reflect_command("undo", NOTES, "undo", "undo --dry-run")
@write_options
def command(session: Session, dry_run: bool, as_json: bool) -> None:
    """Revert the last change that you asked for, as a new commit.

    Run it again to go further back. What you undo is not learned again from the same evidence.
    """
    commit, applied = session.open().undo(dry_run=dry_run)
    report_change(applied, f"Undid “{commit.subject}”", {"undone": commit.to_json()}, as_json=as_json)
