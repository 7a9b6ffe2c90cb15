import os
from typing import Any

import click

from reflect.cli.options import EVERYDAY, Session, filter_options, filters, json_option, reflect_command
from reflect.cli.output import print_json, say, tell, warn
from reflect.state import watcher_client
from reflect.store import home


@reflect_command(
    "recall",
    EVERYDAY,
    'recall "how do we add a dependency?"',
    'recall "what changed after the heartbeat cutover?"',
    'recall "test runner" --as-of 2026-04-01 --explain',
)
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@click.option("-k", "--limit", type=click.IntRange(min=1), default=10, metavar="N", help="At most this many results.")
@click.option(
    "--budget",
    type=click.IntRange(min=0),
    metavar="CHARS",
    help="Give whole results up to this many characters. Default: 2,000, and no limit with --json.",
)
@click.option("--max-tokens", type=click.IntRange(min=0), metavar="N", help="The same budget, in tokens.")
@click.option("--rerank", is_flag=True, help="Reorder the best results with a cross-encoder.")
@click.option("--explain", is_flag=True, help="Show the plan, ranks, boosts and what was left out.")
@filter_options
@json_option
def command(session: Session, /, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search the notes.

    QUERY is plain words. It may name a time, as in "last week" or "since the v2 release". Put -- before a query that
    starts with a dash.
    """
    arguments = {**filters(**options), "query": " ".join(words), "as_printed": not as_json}
    root, named = home.locate(session.path)
    answer = watcher_client.ask(root, "recall", {**arguments, "cwd": os.getcwd(), "named": named}, timeout=30)
    if answer is None:
        from reflect.state.working_folder import is_shared

        kb = session.open()
        answer = kb.recall_for_display(**arguments)
        if kb.store.settings.watch and (named or not is_shared(root)):  # Its upkeep would change the files.
            watcher_client.start(root)
    warn(answer["notices"])
    if as_json:
        print_json(answer)
        return
    for printed in answer["printed"]:
        heading, _, text = printed.partition("\n")
        say(heading, dim=True)
        say(text.removesuffix("\n"))
    if answer["hint"]:
        tell(answer["hint"])
    if "explain" in answer:
        from reflect.cli.explaining import trace_lines

        say("\n".join(trace_lines(answer["explain"])))
