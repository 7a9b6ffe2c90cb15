import click

from reflect.cli.options import MAINTENANCE, Session, reflect_command, write_options
from reflect.cli.output import report_change
from reflect.store.home import locate


@reflect_command("init", MAINTENANCE, "init", "init kb", "init ~/notes")
@click.argument("folder", required=False, type=click.Path(), metavar="[DIR]")
@write_options
def command(session: Session, folder: str | None, dry_run: bool, as_json: bool) -> None:
    """Make a knowledge base, or adopt a folder of Markdown.

    Without DIR it makes your personal one. Inside a code repository, changes are left for you to commit.
    """
    kb = session.open(folder or session.path or locate()[0])
    applied = kb.init(dry_run=dry_run)
    message = f"Made a knowledge base in {kb.root}" if applied.paths else f"{kb.root} is a knowledge base already."
    report_change(applied, message, {"root": str(kb.root)}, as_json=as_json)
