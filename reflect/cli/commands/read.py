from typing import BinaryIO

import click

from reflect.cli.options import LEARNING, Session, reflect_command, write_options
from reflect.cli.output import print_json, say, tell
from reflect.model.wrapper import wrapped
from reflect.text.encoding import decode
from reflect.text.strings import count


@reflect_command("read", LEARNING, "read", "read --page 1f0c9a2e --answer answer.json --dry-run")
@click.option("--all", "all_projects", is_flag=True, help="Every project's sessions, not only this one's.")
@click.option("--page", metavar="ID", help="The page that the answer is for.")
@click.option("--answer", "file", type=click.File("rb"), metavar="FILE", help="The answer, in JSON; - is stdin.")
@write_options
def command(
    session: Session, all_projects: bool, page: str | None, file: BinaryIO | None, dry_run: bool, as_json: bool
) -> None:
    """Print the next page of your sessions for your agent to judge, or take its answer.

    This is what /reflect runs. The page says what to look for and how to answer.
    """
    from reflect.cli.learning import present

    if bool(page) != bool(file):
        raise click.UsageError("--page and --answer go together.")
    kb = session.open(by="agent")
    if page and file:
        report = kb.answer_page(page, decode(file.read())[0], all_projects=all_projects, dry_run=dry_run)
        present(kb, report, as_json=as_json)
        return
    found = kb.next_page(all_projects=all_projects)
    if as_json:
        print_json(found and vars(found))
    elif found:
        say(f"Page {found.id}: {count(found.turns, 'turn')}, and {found.left:,} more after it.\n")
        say(f"{found.instructions}\n\n{wrapped(found.text)}")
    else:
        tell("Every turn has been read.")
