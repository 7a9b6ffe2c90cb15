import sys
from dataclasses import replace

import click

from reflect.cli.options import MAINTENANCE, Session, reflect_command, write_options
from reflect.cli.output import print_diff, print_json, say, tell, warn
from reflect.cli.progress import BAR
from reflect.model.text import count
from reflect.store.encoding import decode


@reflect_command(
    "purge", MAINTENANCE, "purge c-20260608-3f9a", "purge --matching - < leaked.txt", "purge --matching hunter2 --yes"
)
@click.argument("note_id", required=False, metavar="[ID]")
@click.option("--matching", metavar="TEXT", help="Remove this exact text wherever it stands; - reads it from stdin.")
@click.option("--yes", is_flag=True, help="Rewrite git history without asking.")
@write_options
def command(
    session: Session, note_id: str | None, matching: str | None, yes: bool, dry_run: bool, as_json: bool
) -> None:
    """Remove a note or a missed secret from files, cache, state and git history.

    History is rewritten only after you confirm it. That cannot be undone, and it does not reach remotes.
    """
    if (note_id is None) == (matching is None):
        raise click.UsageError("Give an ID or --matching TEXT.")
    purge = session.open().plan_purge(note_id, matching=_from_stdin() if matching == "-" else matching)
    applied, commits = purge.from_files(dry_run=dry_run), purge.commits_holding_it()
    # With --yes even if no commit holds it: an object that was only ever staged might.
    rewrite = not dry_run and not purge.why_history_stays() and (yes or _confirmed(commits))
    if rewrite:
        purge.from_history()
        applied = replace(applied, commit=None)  # That id is gone with the old history.
    remains = [] if dry_run else purge.what_remains()
    if as_json:
        outcome = {"notes": purge.notes, "commits": commits, "history_rewritten": rewrite, "remains": remains}
        print_json({**applied.to_json(), **outcome})
    elif dry_run:
        print_diff(applied.diff)
        tell(f"Dry run: nothing was changed. Git history holds it in {count(commits, 'commit')}.")
    else:
        places = "the cache, the local state and git history" if rewrite else "the cache and the local state"
        say(f"Purged from {count(purge.files, 'file')}, {places}.")
        if len(purge.notes) > 1:
            say(f"These notes went together: {', '.join(purge.notes)}")
    warn(remains)


def _from_stdin() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("The text to purge (it is not shown)", hide_input=True, err=True))
    return decode(sys.stdin.buffer.read())[0]


def _confirmed(commits: int) -> bool:
    question = f"Git history holds it in {count(commits, 'commit')}. Rewrite the history? This cannot be undone."
    BAR.wipe()
    return commits > 0 and sys.stdin.isatty() and click.confirm(question, err=True)
