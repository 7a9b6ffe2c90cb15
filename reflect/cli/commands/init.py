import click

from reflect.cli.options import MAINTENANCE, Session, reflect_command, write_options
from reflect.cli.output import report_change, tell
from reflect.store.home import locate


@reflect_command(
    "init",
    MAINTENANCE,
    "init",
    "init kb",
    "init ~/notes",
    "init --from git@example.com:me/lessons.git",
    "init --encrypt",
)
@click.argument("folder", required=False, type=click.Path(), metavar="[DIR]")
@click.option("--from", "url", metavar="URL", help="Clone your own knowledge base, and trust it.")
@click.option("--encrypt", is_flag=True, help="Have git store every note encrypted, with git-crypt.")
@click.option("--key", type=click.Path(exists=True, dir_okay=False), help="The key that unlocks an encrypted clone.")
@write_options
def command(
    session: Session, folder: str | None, url: str | None, encrypt: bool, key: str | None, dry_run: bool, as_json: bool
) -> None:
    """Make a knowledge base, adopt a folder of Markdown, or clone your own.

    Without DIR it makes your personal one. Inside a code repository, changes are left for you to commit.
    """
    from reflect.api.team import Team

    kb = session.open(folder or session.path or locate()[0])
    team = Team(kb)
    applied = team.init(url=url, encrypt=encrypt, key=key, dry_run=dry_run)
    if applied.paths:
        message = f"{'Cloned your' if url else 'Made a'} knowledge base in {kb.root}"
    else:
        message = f"{kb.root} is unlocked." if key else f"{kb.root} is a knowledge base already."
    if url and dry_run and not as_json:
        tell("\n".join(applied.paths))
    key_file = team.key_file and str(team.key_file)
    report_change(applied, message, {"root": str(kb.root), "key": key_file}, as_json=as_json)
    if encrypt and key_file:
        tell(f"The key is {key_file}. Keep a copy: without it, nobody can read the remote.")
        tell("On another machine, run `reflect init --from URL --key FILE`.")
