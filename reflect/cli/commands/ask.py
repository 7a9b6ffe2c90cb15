from typing import Any

import click

from reflect.cli.options import NOTES, Session, filter_options, filters, json_option, reflect_command
from reflect.cli.output import print_json, say, tell, warn
from reflect.text.strings import count


@reflect_command("ask", NOTES, 'ask "why did the March deploy fail?"')
@click.argument("words", nargs=-1, required=True, metavar="QUESTION")
@filter_options
@json_option
def command(session: Session, /, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Answer a question, with citations.

    With judge.backend set, that LLM words the answer and each sentence is checked against its source. Without one,
    the notes are quoted.
    """
    answer = session.open().ask(" ".join(words), **filters(**options))
    warn(answer.notices)
    if as_json:
        print_json(answer.to_json())
        return
    say(answer.text or "The notes do not say.")
    usage = [
        count(len(answer.traces), "search", "searches"),
        f"{answer.input_tokens + answer.output_tokens:,} LLM tokens",
    ]
    if answer.dropped:
        usage.append(f"{count(len(answer.dropped), 'unsupported sentence')} dropped")
    tell(", ".join(usage))
