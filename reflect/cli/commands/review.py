import json
import sys
from typing import BinaryIO

import click

from reflect.cli.options import EVERYDAY, Session, reflect_command, write_options
from reflect.cli.output import tell
from reflect.errors import InvalidInput
from reflect.store.encoding import decode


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

    if not file and not sys.stdin.isatty():
        raise click.UsageError("review needs a terminal. Without one, use `reflect pending --json` and --apply FILE.")
    kb = session.open(by="agent" if file and not accept else "person")
    started_at = None if file else kb.log(limit=1)
    verdicts = _read(file) if file else ask_verdicts(kb)
    if verdicts or file or as_json:
        present(kb, kb.review(verdicts, dry_run=dry_run), as_json=as_json, read=False)
    elif kb.log(limit=1) == started_at:  # A suggestion about a guard is applied at once, as a commit of its own.
        tell("Nothing was decided." if kb.pending(1) or kb.proposals() else "Nothing is waiting.")


def _read(file: BinaryIO) -> object:
    """A JSON list, or one verdict a line."""
    text = decode(file.read())[0]
    try:
        lines = [line for line in text.splitlines() if line.strip()]
        one_a_line = len(lines) > 1 and all(line.startswith("{") and line.rstrip().endswith("}") for line in lines)
        return [json.loads(line) for line in lines] if one_a_line else json.loads(text)
    except (ValueError, RecursionError) as error:
        where = f"{getattr(file, 'name', 'stdin')}:{getattr(error, 'lineno', 1)}"
        raise InvalidInput(
            f"{where}: not valid JSON: {getattr(error, 'msg', error)}", "Nothing was changed."
        ) from error
