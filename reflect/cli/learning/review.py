"""Deciding what waits: `review`, `accept` and `pending`."""

import json
import sys
from typing import BinaryIO

import click

from reflect.cli.learning.summary import present
from reflect.cli.options import LEARNING, Invocation, json_option, reflect_command, write_options
from reflect.cli.output import print_json, print_listing, tell
from reflect.errors import InvalidInput
from reflect.text.decoding import decode
from reflect.text.strings import one_line

_PAGE = 20


@reflect_command("review", LEARNING, "review", "review --list", "review --apply verdicts.json --dry-run")
@click.option("--list", "listing", is_flag=True, help="Print the first cards, and decide nothing. JSON has them all.")
@click.option("--all", "everything", is_flag=True, help="With --list: also the cards that can wait.")
@click.option("--apply", "file", type=click.File("rb"), metavar="FILE", help="Take the verdicts from JSON; - is stdin.")
@click.option("--accept", is_flag=True, help="With --apply: the verdicts are your own, so they accept what they make.")
@write_options
def review(
    session: Invocation,
    listing: bool,
    everything: bool,
    file: BinaryIO | None,
    accept: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Decide the lessons, skills and guards that wait, with what is most at stake first.

    FILE holds [{"id", "lasting", "lesson"?, "same_as"?, "replaces"?, "project"?, "guard"?}], with ids from
    `reflect review --list --json` or `reflect pending --json`.
    """
    if accept and not file:
        raise click.UsageError("--accept goes with --apply FILE. To accept a note, use `reflect accept ID`.")
    if everything and not listing:
        raise click.UsageError("--all goes with --list.")
    if listing and file:
        raise click.UsageError("--list decides nothing, so it cannot go with --apply.")
    if not (file or listing or sys.stdin.isatty()):
        raise click.UsageError("review needs a terminal. Without one, use --list --json and --apply FILE.")
    kb = session.open(by="agent" if file and not accept else "person").for_learning()
    if file:
        present(kb, kb.review(_read(file), dry_run=dry_run), as_json=as_json)
    elif listing and as_json:
        print_json(kb.cards())
    elif listing:
        from reflect.cli.learning.terminal.showing import list_cards

        list_cards(kb.workspace, everything=everything)
    else:
        from reflect.cli.learning.terminal.sitting import hold_sitting

        hold_sitting(kb, dry_run=dry_run, as_json=as_json)


def _read(file: BinaryIO) -> object:
    """A JSON list, or one verdict a line."""
    text, name = decode(file.read())[0], getattr(file, "name", "stdin")
    lines = {number: line.strip() for number, line in enumerate(text.split("\n"), start=1) if line.strip()}
    if len(lines) > 1 and all(line.startswith("{") and line.endswith("}") for line in lines.values()):
        return [_parse(line, name, number) for number, line in lines.items()]
    return _parse(text, name, 1)


def _parse(text: str, name: str, first_line: int) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        raise InvalidInput(f"{name}:{line}: not valid JSON: {cause}", "Nothing was changed.") from error


@reflect_command("accept", LEARNING, "accept p-use-uv-not-pip-81d0")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@write_options
def accept(session: Invocation, ids: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Vouch for patterns, skills or proposals, without going through review."""
    kb = session.open()
    present(kb, kb.accept(*ids, dry_run=dry_run), as_json=as_json)


@reflect_command("pending", LEARNING, "pending", "pending --all --json")
@click.option("--all", "everything", is_flag=True, help=f"All of them, not the first {_PAGE}.")
@click.option("--project", metavar="NAME", help="Only this project's, by name or folder.")
@json_option
def pending(session: Invocation, everything: bool, project: str | None, as_json: bool) -> None:
    """List the turns that wait for a judge, best first."""
    turns = session.open().for_learning().pending(None if everything else _PAGE, project=project)
    rows = [(turn["id"], f"{turn['score']:.2f}", (turn["at"] or "")[:10], one_line(turn["text"], 90)) for turn in turns]
    print_listing(turns, rows, ("id", "score", "day", "you said"), empty="No turn is waiting.", as_json=as_json)
    if turns and not as_json:
        more = " `--all` lists any others." if len(turns) == _PAGE and not everything else ""
        tell(f"The higher its score, the likelier a turn is a lesson. Decide them with `reflect review`.{more}")
