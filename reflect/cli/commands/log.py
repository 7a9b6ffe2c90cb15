import click

from reflect.cli.options import NOTES, Session, json_option, reflect_command
from reflect.cli.output import print_diff, print_json, say, say_styled, styled, tell

_LABELS = {None: "  (by hand)", "background": "  (background)"}


@reflect_command("log", NOTES, "log", "log p-use-uv-not-pip-81d0 -p")
@click.argument("note_id", required=False, metavar="[ID]")
@click.option("-n", "--limit", type=click.IntRange(min=1), default=20, metavar="N", help="At most N commits (20).")
@click.option("-p", "--patch", is_flag=True, help="Show each commit's reasons and diff.")
@json_option
def command(session: Session, note_id: str | None, limit: int, patch: bool, as_json: bool) -> None:
    """Show the history of the knowledge base, or of one note."""
    from reflect.store.git import history

    kb = session.open()
    commits, path = kb.log(note_id, limit), kb.get(note_id).path if note_id else "."
    diffs = {commit.id: history.patch(kb.root, commit.id, path) for commit in commits if patch}
    if as_json:
        print_json([commit.to_json() | ({"diff": diffs[commit.id]} if patch else {}) for commit in commits])
        return
    for commit in commits:
        origin = styled(_LABELS.get(commit.origin, ""), dim=True)
        say_styled(styled(commit.id[:7], fg="yellow"), styled(f" {commit.at:%Y-%m-%d %H:%M} {commit.subject}"), origin)
        if patch:
            say(f"\n{commit.body}\n" if commit.body else "")
            print_diff(diffs[commit.id])
    if not commits:
        tell("No commits yet.")
