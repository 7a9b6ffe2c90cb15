"""To and from other tools' files: `export`, `import` and `ingest`."""

import click

from reflect.cli.options import LEARNING, Invocation, reflect_command, write_options
from reflect.cli.output import end_dry_run, print_json, report_change, say, tell, warn
from reflect.text.strings import count


@reflect_command("export", LEARNING, "export --dry-run", "export codex cursor", "export --scope user")
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@click.option(
    "--scope",
    type=click.Choice(["project", "user"]),
    help="Whose files to write: this repository's (the default inside one), or your own.",
)
@click.option("--remove", is_flag=True, help="Withdraw everything that was exported.")
@click.option("--force", is_flag=True, help="Also replace a block or a skill's copy that was edited by hand.")
@write_options
def export(
    session: Invocation,
    hosts: tuple[str, ...],
    scope: str | None,
    remove: bool,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Write accepted patterns and skills into the agents' own files.

    Patterns go into one marked block of AGENTS.md, CLAUDE.md, GEMINI.md or Cursor's rules, for each HOST or else for
    those that are found. Run it again to withdraw what no longer holds. Exits 1 if a file had to be left as it is.
    """
    done = session.open().exchange.export(hosts, scope=scope, remove=remove, force=force, dry_run=dry_run)
    if as_json:
        print_json(done.to_json())
    elif dry_run:
        end_dry_run(done.diff)
    else:
        for verb, paths in (("Wrote", done.written), ("Removed", done.removed)):
            for path in paths:
                say(f"{verb} {path}")
        exported = f"{count(len(done.patterns), 'pattern')} and {count(len(done.skills), 'skill')}"
        summary = "Withdrew the export" if remove else f"Exported {exported}"
        say(f"{summary}." if done.written or done.removed else f"{summary}; no file changed.")
    if done.waiting:
        tell(f"Not exported until you accept them in `reflect review`: {done.waiting:,}.")
    for each in done.left_out:
        tell(f"Left {each['id']} out of {each['file']}: {each['why']}.")
    for path, entries in done.kept.items():
        tell(f"Kept {count(len(entries), 'entry', 'entries')} in {path} that this knowledge base did not export.")
    warn([*done.notices, *done.refused])
    if done.refused:
        raise click.exceptions.Exit(1)


@reflect_command(
    "import", LEARNING, "import --dry-run", "import claude-code hermes", "import ~/corrections.md --accept"
)
@click.argument("sources", nargs=-1, type=click.Path(), metavar="[SOURCE]...")
@click.option("--global", "everywhere", is_flag=True, help="For every project, not only the one that it comes from.")
@click.option("--accept", is_flag=True, help="Vouch for all of it, as if you had written it.")
@write_options
def import_(
    session: Invocation, sources: tuple[str, ...], everywhere: bool, accept: bool, dry_run: bool, as_json: bool
) -> None:
    """Copy in agents' memory files, rule files and home-grown notes.

    SOURCE is a file, a folder, or one of claude-code, codex, gemini, copilot, cursor, cline, opencode, hermes,
    learnings and docs. With none, all of those are looked for. Nothing is imported twice, and what has left its source
    is retired.
    """

    kb = session.open().for_learning()
    done = kb.exchange.import_(sources, everywhere=everywhere, accept=accept, dry_run=dry_run)
    warn(done.problems)
    message = f"Imported {count(len(done.notes), 'note')} from {count(len(done.files), 'file')}"
    if done.chunks:
        message += f", and {count(done.chunks, 'chunk')} of documents"
    if done.retired:
        message += f"; retired {len(done.retired):,} that left their source"
    if done.known:
        message += f"; {done.known:,} known already"
    report_change(done.applied, message, done.to_json(), as_json=as_json)


@reflect_command("ingest", LEARNING, "ingest docs src/billing", "ingest ~/handbook --global")
@click.argument("paths", nargs=-1, required=True, type=click.Path(), metavar="PATH...")
@click.option("--global", "everywhere", is_flag=True, help="For every project, not only the one that holds the files.")
@write_options
def ingest(session: Invocation, paths: tuple[str, ...], everywhere: bool, dry_run: bool, as_json: bool) -> None:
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
