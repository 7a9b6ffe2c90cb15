"""Where a note came from, and why it was recalled: `why` and `trace`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from reflect.cli.options import NOTES, Invocation, json_option, reflect_command
from reflect.cli.output import print_json, print_result, say, say_styled, styled
from reflect.model.dates import stored_day
from reflect.text.strings import one_line


@reflect_command("why", NOTES, "why p-use-uv-not-pip-81d0")
@click.argument("note_id", metavar="ID")
@json_option
def why(session: Invocation, note_id: str, as_json: bool) -> None:
    """Show a note's evidence, what derives from it, its history and its use."""
    found = session.open().why(note_id)
    if as_json:
        print_json(found)
    else:
        _print_why(found)


@reflect_command("trace", NOTES, "trace", "trace t-3f9a81d0c2")
@click.argument("trace_id", required=False, metavar="[ID]")
@json_option
def trace(session: Invocation, trace_id: str | None, as_json: bool) -> None:
    """Explain an earlier recall or injection, by default the latest.

    ID is the `trace` of `reflect recall --json`, or the one that `reflect why` names.
    """
    trace = session.open().trace(trace_id)
    print_result(trace, "\n".join(trace_lines(trace)), as_json=as_json)


def _pairs(values: Mapping[str, Any], pattern: str = "{} {}") -> str:
    return ", ".join(pattern.format(name, _plain(value)) for name, value in values.items() if value is not None)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return f"({_pairs(value)})"
    return f"({', '.join(map(str, value))})" if isinstance(value, list | tuple) else value


def trace_lines(trace: Mapping[str, Any]) -> Iterator[str]:
    """What `--explain` and `reflect trace` print."""
    yield f"trace {trace['id']} · {trace['at']} · plan: {trace['plan']} · {trace['tokens']} tokens"
    if trace["query"] or "injected" not in trace:
        yield f"  query       {one_line(trace['query'], 200)}"
    if injected := trace.get("injected"):
        yield from _injection_lines(injected)
    for label, key in (
        ("parsed", "parsed"),
        ("scope", "scope"),
        ("candidates", "candidates"),
        ("time (ms)", "milliseconds"),
        ("settings", "settings"),
    ):
        if trace.get(key):
            yield f"  {label:<11} {_pairs(trace[key])}"
    for number, result in enumerate(trace["results"], start=1):
        yield f"  {number}. {result['id']} · score {result['score']}"
        for label, pattern in (("ranks", "{} #{}"), ("parts", "{} {:+.2f}"), ("boosts", "{} ×{:.2f}")):
            if result.get(label):
                yield f"       {label:<7}{_pairs(result[label], pattern)}"
    for note_id, reason in trace["dropped"].items():
        yield f"  left out    {note_id}: {reason}"


def _injection_lines(injected: Mapping[str, Any]) -> Iterator[str]:
    yield f"  moment      {injected['at']} · {injected['host']} · session {injected['session']}"
    if "text" in injected:  # Release 0.1.0 did not keep it.
        yield f"  given       {'word for word:' if injected['text'] else 'nothing'}"
        yield from injected["text"].splitlines()


def _print_why(why: Mapping[str, Any]) -> None:
    """Prints the answer of `KnowledgeBase.why`."""
    note, parts = why["note"], why["confidence"]
    say(note["title"], bold=True)
    state = "stale and out of use" if note["status"] == "stale" and not why["in_use"] else note["status"]
    vouched = f"by {note['by']}, {'accepted' if note['accepted'] else 'not accepted'}"
    say(
        f"{note['id']} · {note['kind']} · {state} · {vouched} · {note.get('project', 'every project')}",
        dim=True,
    )
    if note.get("source"):
        say(f"From {_place(note['source'])}")
    say(
        f"Confidence {parts['total']:.2f} = 0.45×{parts['source']:.2f} source + 0.20×{parts['recency']:.2f} recency"
        f" + 0.25×{parts['evidence']:.2f} evidence + 0.10×{parts['type_prior']:.2f} type"
    )
    if why["evidence"]:
        say(f"\nEvidence (proof count {why['proof_count']})", bold=True)
        _evidence(why["evidence"], "  ")
    for label, key in (
        ("Derived from it", "derived"),
        ("Supersedes", "supersedes"),
        ("Superseded by", "superseded_by"),
    ):
        if why[key]:
            say(f"\n{label}", bold=True)
            _notes(why[key], "  ")
    if why["history"]:
        say("\nHistory", bold=True)
    for commit in why["history"][:10]:
        say(f"  {commit['id'][:7]} {stored_day(commit['at'])} {commit['subject']}")
    _use(why["use"])


def _use(use: Mapping[str, Any]) -> None:
    counts = {name: use[name] or None for name in ("recalled", "shown", "watched", "warned", "blocked")}
    say("\nUse on this machine", bold=True)
    say(
        f"  {_pairs(counts, '{} {}×')}; {use['tokens']:,} tokens; last {stored_day(use['last'])}"
        if use["last"]
        else "  none yet"
    )
    if use["traces"]:
        say(f"  latest trace: reflect trace {use['traces'][0]}")


def _place(source: Mapping[str, Any]) -> str:
    where = source.get("file") or (f"session {source['session']}" if "session" in source else _pairs(source))
    line, host = source.get("line"), source.get("host")
    return f"{where}{f':{line}' if line else ''}{f' ({host})' if host else ''}"


def _evidence(pieces: Sequence[Mapping[str, Any]], indent: str) -> None:
    for piece in pieces:
        words = f"“{one_line(piece['quote'], 140)}”" if piece.get("kind") == "correction" else piece.get("title", "")
        fate = styled(f"  [{piece['fate']}]", fg="red") if "fate" in piece else ""
        say_styled(styled(f"{indent}{stored_day(piece.get('occurred_at'))} {words}".rstrip() or indent), fate)
        say(f"{indent}  {piece['id']}{' · ' + _place(piece['source']) if piece.get('source') else ''}", dim=True)
        _evidence(piece.get("evidence", ()), indent + "    ")


def _notes(notes: Sequence[Mapping[str, Any]], indent: str) -> None:
    for note in notes:
        say(f"{indent}{note['id']} · {note['kind']} · {note['status']} · {note['title']}")
        _notes(note.get("derived", ()), indent + "  ")
