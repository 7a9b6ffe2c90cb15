import click

from reflect.cli.options import LEARNING, Session, reflect_command, write_options
from reflect.cli.output import report_change, warn
from reflect.text.strings import count


@reflect_command("ingest", LEARNING, "ingest docs src/billing", "ingest ~/handbook --global")
@click.argument("paths", nargs=-1, required=True, type=click.Path(), metavar="PATH...")
@click.option("--global", "everywhere", is_flag=True, help="For every project, not only the one that holds the files.")
@write_options
def command(session: Session, paths: tuple[str, ...], everywhere: bool, dry_run: bool, as_json: bool) -> None:
    """Copy documents and code into knowledge/, to be searched with less weight.

    They are cut by heading and by definition, and .gitignore is honoured. Run it again to follow changes.
    """
    done = session.open().ingest(paths, everywhere=everywhere, dry_run=dry_run)
    warn(done.problems)
    message = f"Ingested {count(done.files, 'file')} as {count(done.chunks, 'chunk')}; {done.unchanged:,} unchanged"
    if done.duplicates:
        message += f", {count(done.duplicates, 'duplicate chunk')} left out"
    if done.withdrawn:
        message += f", {count(done.withdrawn, 'file')} withdrawn"
    report_change(done.applied, message, done.to_json(), as_json=as_json)
