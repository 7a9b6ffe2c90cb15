"""Knowledge bases that others use too: `sync`, `share` and `trust`."""

import shlex
import sys
from typing import TYPE_CHECKING, Any

import click

from reflect.cli.options import TEAM, Invocation, reflect_command, write_options
from reflect.cli.output import end_dry_run, print_diff, print_json, print_result, report_change, say, tell, warn
from reflect.errors import ReflectError
from reflect.model.kinds import FOLDERS
from reflect.text.strings import count

if TYPE_CHECKING:
    from reflect.team.sync.sync import Synced
    from reflect.team.trusting import Review


@reflect_command("sync", TEAM, "sync", "sync --dry-run", "sync --keep mine")
@click.option(
    "--keep", type=click.Choice(["mine", "theirs"]), help="The side that wins where both changed the same lines."
)
@write_options
def sync(session: Invocation, keep: str | None, dry_run: bool, as_json: bool) -> None:
    """Pull, merge and push your knowledge base and your teams'.

    Hand edits are committed first. It never forces a push, and never waits for a password.
    """
    report = session.open().team.sync(keep=keep, dry_run=dry_run)
    if as_json:
        print_json(report.to_json())
    for result in report.synced:
        if not as_json:
            _show_synced(result)
        warn(result.notices)
        if result.waiting:
            warn(
                [f"not in force until you run `reflect trust {shlex.quote(result.root)}`: {', '.join(result.waiting)}"]
            )
    if dry_run and not as_json:
        end_dry_run()
    if report.errors:
        raise ReflectError("\n".join(error.explain() for error in report.errors))


def _show_synced(result: "Synced") -> None:
    print_diff(result.diff)
    unit, where = ("commit", f"{result.root} and {result.remote}") if result.remote else ("change", result.root)
    steps = []
    if result.committed:
        steps.append(f"committed hand edits to {count(len(result.committed), 'file')}")
    if result.pulled:
        steps.append(f"pulled {count(result.pulled, unit)}")
    if result.pushed:
        steps.append(f"pushed {count(result.pushed, unit)}")
    did = ", ".join(steps)
    say(f"{where}: would have {did}" if did and result.dry_run else f"{where}: {did or 'up to date'}")
    for gone, kept in result.joined.items():
        say(f"  {gone} went into {kept}, which teaches the same")


@reflect_command(
    "share",
    TEAM,
    "share p-use-uv-not-pip-81d0 --dry-run",
    "share p-use-uv-not-pip-81d0 --branch",
    'share p-use-uv-not-pip-81d0 --to ~/team-kb --title "Add dependencies with uv"',
)
@click.argument("note_id", metavar="ID")
@click.option(
    "--to",
    metavar="PATH",
    help="A team's knowledge base, by its path or its folder's name. By default, this project's kb/.",
)
@click.option("--branch", is_flag=False, flag_value="-", metavar="[NAME]", help="Leave the commit on a new branch.")
@click.option("--title", default="", metavar="TEXT", help="The lesson in words meant for others.")
@click.option("--with-quotes", is_flag=True, help="Include what you said to the agent.")
@click.option("--global", "everywhere", is_flag=True, help="Share it whichever project it was learned in.")
@click.option("--replace", is_flag=True, help="Overwrite a copy that somebody has edited.")
@write_options
def share(session: Invocation, /, note_id: str, as_json: bool, **options: Any) -> None:
    """Copy an accepted pattern or skill to the project's or a team's knowledge base.

    The copy has no quotes, transcript paths or session ids. Nothing is pushed.
    """
    shared = session.open().team.share(note_id, **options)
    note, applied = shared.note, shared.applied
    message = f"{'Shared' if applied.paths else 'Shared already:'} {note.id} as {shared.root}/{note.path}"
    report_change(applied, message, {**note.to_json(), "root": shared.root}, as_json=as_json)
    warn(shared.notices)
    if applied.branch and not as_json:
        tell(f"For a review: {shlex.join(['git', '-C', shared.root, 'push', 'origin', applied.branch])}")


@reflect_command("trust", TEAM, "trust kb", "trust ~/team-kb --yes", "trust kb --revoke")
@click.argument("path")
@click.option("--yes", is_flag=True, help="Trust it without asking.")
@click.option(
    "--author",
    "authors",
    multiple=True,
    metavar="EMAIL",
    help="Also trust this author's future commits. May be repeated.",
)
@click.option("--revoke", is_flag=True, help="Stop injecting and enforcing it.")
@write_options
def trust(
    session: Invocation, path: str, yes: bool, authors: tuple[str, ...], revoke: bool, dry_run: bool, as_json: bool
) -> None:
    """Show what someone else's knowledge base would inject and block, and allow it.

    PATH may be a mounted server's URL. Guards, important notes and skills that others change later wait for this again.
    """
    from reflect.team import trusting
    from reflect.team.finding import find_mount

    workspace = session.open().workspace
    mount = find_mount(workspace, path)
    if revoke:
        trusting.revoke(mount, dry_run=dry_run)
        root = mount.root
        text = f"{root} {'would no longer be' if dry_run else 'is no longer'} trusted."
        print_result({"root": root, "trusted": False, "dry_run": dry_run}, text, as_json=as_json)
        return
    review = trusting.review_mount(workspace, mount)
    if not as_json:
        _show_review(review)
    wanted, may_ask = bool(authors) or not review.settled, sys.stdin.isatty() and not as_json
    granted = wanted and not dry_run and (yes or (may_ask and click.confirm("Trust it?", err=True)))
    if granted:
        trusting.grant(review, authors)
    if as_json:
        print_json({**review.to_json(), "trusted": granted or review.mount.trusted, "granted": granted})
    elif granted or not wanted:
        say(f"Trusted {review.mount.root}." if granted else f"{review.mount.root} is trusted, and nothing waits.")
    elif dry_run:
        end_dry_run()
    if wanted and not granted and not dry_run:
        raise ReflectError("nothing was trusted", "To allow it, run this again with --yes.")


def _show_review(review: "Review") -> None:
    if not review.mount.trusted:
        notes = ", ".join(count(number, kind, FOLDERS[kind]) for kind, number in review.counts.items())
        say(f"Recall and hooks could put these in front of your agents: {notes or 'no notes yet'}.")
        for note in review.lessons:
            say(f"  {note.id}  {note.title}")
    for each in review.waiting:
        say(f"\n{each.note.id} {each.effect}", bold=True)
        print_diff(each.diff)
    warn(review.problems)
