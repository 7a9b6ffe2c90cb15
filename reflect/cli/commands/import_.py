import click

from reflect.cli.options import LEARNING, Session, reflect_command, write_options
from reflect.cli.output import report_change, warn
from reflect.text.strings import count


@reflect_command(
    "import", LEARNING, "import --dry-run", "import claude-code hermes", "import ~/corrections.md --accept"
)
@click.argument("sources", nargs=-1, type=click.Path(), metavar="[SOURCE]...")
@click.option("--global", "everywhere", is_flag=True, help="For every project, not only the one that it comes from.")
@click.option("--accept", is_flag=True, help="Vouch for all of it, as if you had written it.")
@write_options
def command(
    session: Session, sources: tuple[str, ...], everywhere: bool, accept: bool, dry_run: bool, as_json: bool
) -> None:
    """Copy in agents' memory files, rule files and home-grown notes.

    SOURCE is a file, a folder, or one of claude-code, codex, gemini, copilot, cursor, cline, opencode, hermes,
    learnings and docs. With none, all of those are looked for. Nothing is imported twice.
    """
    from reflect.api.exchange import Exchange

    kb = session.open().for_learning()
    done = Exchange(kb).import_(sources, everywhere=everywhere, accept=accept, dry_run=dry_run)
    warn(done.problems)
    message = f"Imported {count(len(done.notes), 'note')} from {count(len(done.files), 'file')}"
    if done.chunks:
        message += f", and {count(done.chunks, 'chunk')} of documents"
    if done.known:
        message += f"; {done.known:,} known already"
    report_change(done.applied, message, done.to_json(), as_json=as_json)
