from typing import Any

import click

from reflect.cli.options import NOTES, Session, filter_options, filters, json_option, reflect_command
from reflect.cli.output import print_json, print_table, tell, warn
from reflect.model.dates import format_day
from reflect.text.strings import one_line


@reflect_command("timeline", NOTES, "timeline", "timeline deploys --since 2026-03-01")
@click.argument("words", nargs=-1, metavar="[TOPIC]")
@click.option("-k", "--limit", type=click.IntRange(min=1), default=30, metavar="N", help="At most this many notes.")
@filter_options
@json_option
def command(session: Session, /, words: tuple[str, ...], limit: int, as_json: bool, **options: Any) -> None:
    """Show what happened in order, with when it happened and when it was learned.

    Without a TOPIC, it shows the latest notes of all.
    """
    found = session.open().timeline(" ".join(words), limit, **filters(**options))
    warn(found.notices)
    if as_json:
        print_json(found.to_json())
    elif found.results:
        rows = [
            (
                format_day(hit.note.occurred_at and hit.at),
                format_day(hit.note.learned_at),
                hit.id,
                one_line(hit.note.title, 90),
            )
            for hit in found.results
        ]
        print_table(rows, ("happened", "learned", "id", "note"))
    else:
        tell("Nothing found.")
