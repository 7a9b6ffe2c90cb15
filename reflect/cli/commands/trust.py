import sys
from typing import TYPE_CHECKING

import click

from reflect.cli.options import TEAM, Session, reflect_command, write_options
from reflect.cli.output import print_diff, print_json, say, tell, warn
from reflect.errors import ReflectError
from reflect.model.kinds import FOLDERS
from reflect.text.strings import count

if TYPE_CHECKING:
    from reflect.team.trusting import Review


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
def command(
    session: Session, path: str, yes: bool, authors: tuple[str, ...], revoke: bool, dry_run: bool, as_json: bool
) -> None:
    """Show what someone else's knowledge base would inject and block, and allow it.

    PATH may be a mounted server's URL. Guards, important notes and skills that others change later wait for this again.
    """
    team = session.open().team
    if revoke:
        root = team.revoke_trust(path, dry_run=dry_run)
        if as_json:
            print_json({"root": root, "trusted": False, "dry_run": dry_run})
        else:
            say(f"{root} {'would no longer be' if dry_run else 'is no longer'} trusted.")
        return
    review = team.review_trust(path)
    if not as_json:
        _present(review)
    wanted, may_ask = bool(authors) or not review.settled, sys.stdin.isatty() and not as_json
    granted = wanted and not dry_run and (yes or (may_ask and click.confirm("Trust it?", err=True)))
    if granted:
        team.grant_trust(review, authors=authors)
    if as_json:
        print_json({**review.to_json(), "trusted": granted or review.mount.trusted, "granted": granted})
    elif granted or not wanted:
        say(f"Trusted {review.mount.root}." if granted else f"{review.mount.root} is trusted, and nothing waits.")
    elif dry_run:
        tell("Dry run: nothing was changed.")
    if wanted and not granted and not dry_run:
        raise ReflectError("nothing was trusted", "To allow it, run this again with --yes.")


def _present(review: "Review") -> None:
    if not review.mount.trusted:
        notes = ", ".join(count(number, kind, FOLDERS[kind]) for kind, number in review.counts.items())
        say(f"Recall and hooks could put these in front of your agents: {notes or 'no notes yet'}.")
        for note in review.lessons:
            say(f"  {note.id}  {note.title}")
    for each in review.waiting:
        say(f"\n{each.note.id} {each.effect}", bold=True)
        print_diff(each.diff)
    warn(review.problems)
