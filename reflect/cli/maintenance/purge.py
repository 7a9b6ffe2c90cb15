"""Removing every trace: `purge`."""

import sys
from dataclasses import replace

import click

from reflect.cli.options import MAINTENANCE, Invocation, reflect_command, write_options
from reflect.cli.output import end_dry_run, print_json, print_result, say, warn
from reflect.cli.progress import BAR
from reflect.store.store import Applied
from reflect.text.decoding import decode
from reflect.text.strings import count


@reflect_command(
    "purge",
    MAINTENANCE,
    "purge c-20260608-3f9a",
    "purge --matching - < leaked.txt",
    "purge --matching hunter2 --yes",
    "purge --secrets",
)
@click.argument("note_id", required=False, metavar="[ID]")
@click.option("--matching", metavar="TEXT", help="Remove this exact text wherever it stands; - reads it from stdin.")
@click.option("--secrets", is_flag=True, help="Remove every secret that `reflect doctor` finds.")
@click.option("--yes", is_flag=True, help="Rewrite git history without asking.")
@write_options
def purge(
    session: Invocation,
    note_id: str | None,
    matching: str | None,
    secrets: bool,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Remove a note or a missed secret from files, cache, state and git history.

    History is rewritten only after you confirm it. That cannot be undone, and it does not reach remotes.
    """
    if [note_id is not None, matching is not None, secrets].count(True) != 1:
        raise click.UsageError("Give an ID or --matching TEXT or --secrets.")
    from reflect.purge.purge import Purge

    purge = Purge(session.open().workspace, note_id, _from_stdin() if matching == "-" else matching, secrets)
    if secrets and not purge.secrets:
        _report_no_secrets(dry_run, as_json)
        return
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
        end_dry_run(applied.diff, f"Git history holds it in {count(commits, 'commit')}.")
    else:
        places = "the cache, the local state and git history" if rewrite else "the cache and the local state"
        say(f"Purged from {count(purge.files, 'file')}, {places}.")
        if len(purge.notes) > 1:
            say(f"These notes went together: {', '.join(purge.notes)}")
    warn(remains)


def _report_no_secrets(dry_run: bool, as_json: bool) -> None:
    outcome = {"notes": [], "commits": 0, "history_rewritten": False, "remains": []}
    data = {**Applied((), dry_run=dry_run).to_json(), **outcome}
    print_result(data, "There are no secrets in the files or their history.", as_json=as_json)


def _from_stdin() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("The text to purge (it is not shown)", hide_input=True, err=True))
    return decode(sys.stdin.buffer.read())[0]


def _confirmed(commits: int) -> bool:
    question = f"Git history holds it in {count(commits, 'commit')}. Rewrite the history? This cannot be undone."
    BAR.wipe()
    return commits > 0 and sys.stdin.isatty() and click.confirm(question, err=True)
