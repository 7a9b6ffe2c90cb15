"""Learning from sessions: `learn` and `read`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from reflect.cli.learning.judge_offer import offer_judge
from reflect.cli.learning.summary import present
from reflect.cli.options import LEARNING, Invocation, learn_options, reflect_command, write_options
from reflect.cli.output import print_json, say, tell
from reflect.model.wrapper import wrapped
from reflect.text.decoding import decode
from reflect.text.strings import count

if TYPE_CHECKING:
    from reflect.api import KnowledgeBase
    from reflect.learn.report import Report


@reflect_command("learn", LEARNING, "learn", "learn ~/Downloads/session.jsonl --dry-run", "learn --all --judge auto")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@learn_options
def learn(session: Invocation, /, paths: tuple[str, ...], **options: Any) -> None:
    """Learn from transcripts: these files and folders, or this project's new ones."""
    run_learning(session, paths, **options)


def run_learning(
    session: Invocation,
    paths: Sequence[str],
    *,
    all_projects: bool,
    judge: str | None,
    rejudge: bool,
    branch: str | None,
    explain: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Runs and presents it. Exits 1 if a whole file could not be read."""
    from reflect.store import clock

    kb = session.open().for_learning()
    branch = f"reflect/{clock.now():%Y%m%d-%H%M%S}" if branch == "-" else branch
    if not (as_json or dry_run or branch or judge):
        judge = offer_judge(kb, paths, all_projects=all_projects, unless_idle=True)
    report = kb.learn(paths, all_projects=all_projects, judge=judge, rejudge=rejudge, branch=branch, dry_run=dry_run)
    this_project = not paths and not all_projects
    present(kb, report, as_json=as_json, read=_what_was_read(kb, report, this_project), explain=explain)
    if any(problem.severity == "error" and problem.line is None for problem in report.problems):
        raise click.exceptions.Exit(1)


def _what_was_read(kb: "KnowledgeBase", report: "Report", this_project: bool) -> str:
    if report.sessions:
        return f"Read {count(report.sessions, 'session')} ({count(report.turns, 'turn')} of yours)."
    if not this_project:
        return "No new sessions."
    hint = "" if kb.workspace.index.catalogue.counts() else "\n`reflect learn --all` reads every project's sessions."
    return f"No new sessions for {kb.workspace.project.name}.{hint}"


@reflect_command("read", LEARNING, "read", "read --page 1f0c9a2e --answer answer.json --dry-run")
@click.option("--all", "all_projects", is_flag=True, help="Every project's sessions, not only this one's.")
@click.option("--page", metavar="ID", help="The page that the answer is for.")
@click.option("--answer", "file", type=click.File("rb"), metavar="FILE", help="The answer, in JSON; - is stdin.")
@write_options
def read(
    session: Invocation, all_projects: bool, page: str | None, file: BinaryIO | None, dry_run: bool, as_json: bool
) -> None:
    """Print the next page of your sessions for your agent to judge, or take its answer.

    This is what /reflect runs. The page says what to look for and how to answer.
    """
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
