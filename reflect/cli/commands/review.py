import json
import sys
from typing import BinaryIO

import click

from reflect.cli.options import EVERYDAY, Session, reflect_command, write_options
from reflect.cli.output import tell
from reflect.errors import InvalidInput
from reflect.text.encoding import decode


@reflect_command("review", EVERYDAY, "review", "review --apply verdicts.json --dry-run")
@click.option("--apply", "file", type=click.File("rb"), metavar="FILE", help="Take the verdicts from JSON; - is stdin.")
@click.option("--accept", is_flag=True, help="With --apply: the verdicts are your own, so they accept what they make.")
@write_options
def command(session: Session, file: BinaryIO | None, accept: bool, dry_run: bool, as_json: bool) -> None:
    """Decide what waits: proposed patterns, skills and guards, and pending turns.

    FILE holds [{"id", "lasting", "lesson"?, "same_as"?, "replaces"?, "quote"?, "guard"?}], with ids from
    `reflect pending --json`.
    """
    from reflect.cli.learning import present
    from reflect.cli.reviewing import ask_verdicts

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
