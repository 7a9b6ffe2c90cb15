"""Searching the notes: `recall`, `ask`, `timeline` and `last`."""

import os
import re
from typing import Any

import click

from reflect.cli.options import NOTES, Invocation, filter_options, filters, json_option, reflect_command
from reflect.cli.output import print_json, print_listing, say, tell, warn
from reflect.model.dates import format_day
from reflect.state import watcher_client
from reflect.store import home
from reflect.text.strings import count, one_line


@reflect_command(
    "recall",
    NOTES,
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
def recall(session: Invocation, /, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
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
        if kb.workspace.store.settings.watch and (named or not is_shared(root)):  # Its upkeep would change the files.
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
        from reflect.cli.notes.why import trace_lines

        say("\n".join(trace_lines(answer["explain"])))


@reflect_command("ask", NOTES, 'ask "why did the March deploy fail?"')
@click.argument("words", nargs=-1, required=True, metavar="QUESTION")
@filter_options
@json_option
def ask(session: Invocation, /, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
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


@reflect_command("timeline", NOTES, "timeline", "timeline deploys --since 2026-03-01")
@click.argument("words", nargs=-1, metavar="[TOPIC]")
@click.option("-k", "--limit", type=click.IntRange(min=1), default=30, metavar="N", help="At most this many notes.")
@filter_options
@json_option
def timeline(session: Invocation, /, words: tuple[str, ...], limit: int, as_json: bool, **options: Any) -> None:
    """Show what happened in order, with when it happened and when it was learned.

    Without a TOPIC, it shows the latest notes of all.
    """
    from reflect.recall.endings import what_was_done

    found = session.open().timeline(" ".join(words), limit, **filters(**options))
    warn(found.notices)
    rows = []
    for hit in found.results:
        happened = format_day(hit.note.occurred_at and hit.at)
        rows.append((happened, format_day(hit.note.learned_at), hit.id, one_line(hit.note.title, 90)))
        if hit.note.kind == "episode" and not (done := what_was_done(hit.note)).startswith(">"):
            beyond_title = re.sub(rf":? {re.escape(hit.note.title)}", "", done)
            rows.append(("", "", "", one_line(f"↳ {beyond_title}", 90)))
    print_listing(found.to_json(), rows, ("happened", "learned", "id", "note"), empty="Nothing found.", as_json=as_json)


@reflect_command("last", NOTES, "last", "last -n 1 --json")
@click.option("-n", "--limit", type=click.IntRange(min=1), default=3, metavar="N", help="So many sessions (3).")
@click.option("--project", metavar="NAME", help="Another project than this one, by name or folder.")
@click.option("--all-projects", is_flag=True, help="Every project.")
@json_option
def last(session: Invocation, /, limit: int, as_json: bool, **options: Any) -> None:
    """Show where this project's latest sessions ended, and what was left open."""
    endings = session.open().last(limit, **filters(**options))
    if as_json:
        print_json([ending.to_json() for ending in endings])
        return
    for ending in endings:
        heading, _, text = ending.printed().partition("\n")
        say(heading, dim=True)
        say(f"{text}\n")
    if not endings:
        tell("No sessions yet. `reflect learn` reads this project's, and --all-projects looks further.")
