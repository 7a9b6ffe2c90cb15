import click

from reflect.cli.options import LEARNING, Session, json_option, reflect_command
from reflect.cli.output import print_json, print_table, tell
from reflect.text.strings import one_line

_PAGE = 20


@reflect_command("pending", LEARNING, "pending", "pending --all --json")
@click.option("--all", "everything", is_flag=True, help=f"All of them, not the first {_PAGE}.")
@click.option("--project", metavar="NAME", help="Only this project's, by name or folder.")
@json_option
def command(session: Session, everything: bool, project: str | None, as_json: bool) -> None:
    """List the turns that wait for a judge, best first."""
    turns = session.open().for_learning().pending(None if everything else _PAGE, project=project)
    if as_json:
        print_json(turns)
    elif turns:
        rows = [
            (turn["id"], f"{turn['score']:.2f}", (turn["at"] or "")[:10], one_line(turn["text"], 90)) for turn in turns
        ]
        print_table(rows, ("id", "score", "day", "you said"))
        more = " `--all` lists any others." if len(turns) == _PAGE and not everything else ""
        tell(f"The higher its score, the likelier a turn is a lesson. Decide them with `reflect review`.{more}")
    else:
        tell("No turn is waiting.")
