import click

from reflect.cli.options import AGENTS, Session, reflect_command, write_options
from reflect.cli.output import print_diff, print_json, say, tell, warn
from reflect.text.strings import count


@reflect_command("export", AGENTS, "export --dry-run", "export codex cursor", "export --scope user")
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@click.option(
    "--scope",
    type=click.Choice(["project", "user"]),
    help="Whose files to write: this repository's (the default inside one), or your own.",
)
@click.option("--remove", is_flag=True, help="Withdraw everything that was exported.")
@click.option("--force", is_flag=True, help="Also replace a block or a skill's copy that was edited by hand.")
@write_options
def command(
    session: Session, hosts: tuple[str, ...], scope: str | None, remove: bool, force: bool, dry_run: bool, as_json: bool
) -> None:
    """Write accepted patterns and skills into the agents' own files.

    Patterns go into one marked block of AGENTS.md, CLAUDE.md, GEMINI.md or Cursor's rules, for each HOST or else for
    those that are found. Run it again to withdraw what no longer holds. Exits 1 if a file had to be left as it is.
    """
    done = session.open().exchange.export(hosts, scope=scope, remove=remove, force=force, dry_run=dry_run)
    if as_json:
        print_json(done.to_json())
    elif dry_run:
        print_diff(done.diff)
        tell("Dry run: nothing was changed.")
    else:
        for verb, paths in (("Wrote", done.written), ("Removed", done.removed)):
            for path in paths:
                say(f"{verb} {path}")
        exported = f"{count(len(done.patterns), 'pattern')} and {count(len(done.skills), 'skill')}"
        summary = "Withdrew the export" if remove else f"Exported {exported}"
        say(f"{summary}." if done.written or done.removed else f"{summary}; no file changed.")
    if done.waiting:
        tell(f"Not exported until you accept them in `reflect review`: {done.waiting:,}.")
    warn([*done.notices, *done.refused])
    if done.refused:
        raise click.exceptions.Exit(1)
