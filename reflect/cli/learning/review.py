"""Deciding what waits: `review`, `accept` and `pending`."""

import json
import sys
from typing import BinaryIO

import click

from reflect.cli.learning.summary import present
from reflect.cli.options import LEARNING, Invocation, json_option, reflect_command, write_options
from reflect.cli.output import print_listing, tell
from reflect.errors import InvalidInput
from reflect.text.decoding import decode
from reflect.text.strings import one_line

_PAGE = 20


@reflect_command("review", LEARNING, "review", "review --apply verdicts.json --dry-run")
@click.option("--apply", "file", type=click.File("rb"), metavar="FILE", help="Take the verdicts from JSON; - is stdin.")
@click.option("--accept", is_flag=True, help="With --apply: the verdicts are your own, so they accept what they make.")
@write_options
def review(session: Invocation, file: BinaryIO | None, accept: bool, dry_run: bool, as_json: bool) -> None:
    """Decide what waits: proposed patterns, skills and guards, and pending turns.

    FILE holds [{"id", "lasting", "lesson"?, "same_as"?, "replaces"?, "quote"?, "guard"?}], with ids from
    `reflect pending --json`.
    """
    from reflect.cli.learning.review_terminal import ask_verdicts

    if accept and not file:
        raise click.UsageError("--accept goes with --apply FILE. To accept a note, use `reflect accept ID`.")
    if not file and not sys.stdin.isatty():
        raise click.UsageError("review needs a terminal. Without one, use `reflect pending --json` and --apply FILE.")
    kb = session.open(by="agent" if file and not accept else "person").for_learning()
    started_at = None if file else kb.log(limit=1)
    verdicts = _read(file) if file else ask_verdicts(kb, dry_run=dry_run)
    if verdicts or file or as_json:
        present(kb, kb.review(verdicts, dry_run=dry_run), as_json=as_json)
    elif kb.log(limit=1) == started_at:  # A suggestion about a guard is applied at once, as a commit of its own.
        tell("Nothing was decided." if kb.pending(1) or kb.proposals() else "Nothing is waiting.")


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
