import shlex
from collections.abc import Callable
from typing import Any

import click

from reflect.cli.options import AGENTS, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import print_json, print_table, report_change, say, tell, warn
from reflect.text.strings import count, one_line

command = reflect_group(
    "guard",
    AGENTS,
    "List, try, set, snooze and replay the guards that check an agent's calls.",
    "guard list",
    "guard replay p-use-uv-not-pip-81d0",
    "guard set p-use-uv-not-pip-81d0 block",
)


def _repeatable(flag: str, metavar: str, meaning: str, *names: str) -> Callable[[Any], Any]:
    return click.option(flag, *names, multiple=True, metavar=metavar, help=f"{meaning} Repeatable.")


@reflect_command("list", AGENTS, "guard list", group=command)
@json_option
def list_(session: Invocation, as_json: bool) -> None:
    """Show each guard, what it does, and why it does nothing here if so."""
    guards = session.open().guards
    rows = guards.list()
    if as_json:
        print_json(rows)
    elif rows:
        table = [(row["id"], row["action"], one_line(row["description"]), _remark(row)) for row in rows]
        print_table(table, ("Pattern", "Action", "Catches", ""))
    else:
        tell("There are no guards yet. They are drafted from your corrections; `reflect guard set` adds one.")
    warn(guards.left_out())


def _remark(row: dict[str, Any]) -> str:
    if row["idle"]:
        return f"idle: {row['idle']}"
    return "" if row["accepted"] else "not accepted yet"


@reflect_command(
    "test",
    AGENTS,
    "guard test 'cd app && pip install httpx'",
    "guard test --path src/app.js --content 'console.log(x)'",
    group=command,
)
@click.argument("words", nargs=-1, metavar="[COMMAND]")
@click.option("--path", metavar="FILE", help="A file that would be written.")
@click.option("--content", default="", metavar="TEXT", help="The text that would be added to it.")
@click.option("--finish", is_flag=True, help="Try the end of a turn that wrote --path and then ran COMMAND.")
@json_option
def test(
    session: Invocation, words: tuple[str, ...], path: str | None, content: str, finish: bool, as_json: bool
) -> None:
    """Say what the guards would do about a call here, as a session's first, without running it.

    Put COMMAND in quotes. Exits 1 if it would be blocked.
    """
    if not (words or path or content):
        raise click.UsageError("Give a command in quotes, or --path and --content.")
    script = words[0] if len(words) == 1 else shlex.join(words)
    verdict = session.open().guards.test(script or None, path=path, content=content, finish=finish)
    if as_json:
        print_json(verdict)
    elif verdict["matches"]:
        for match in verdict["matches"]:
            _print_match(match)
    else:
        say("No guard in force here matches it. `reflect guard list` shows which are idle, and why.")
    warn(verdict["problems"])
    if verdict["action"] == "block":
        raise click.exceptions.Exit(1)


def _print_match(match: dict[str, Any]) -> None:
    say(f"{match['action']}: {match['title']} ({match['id']})", bold=True)
    say(f"  matched: {one_line(match['matched'], 200)}" + (f" ({match['because']})" if match["because"] else ""))
    if match["missing"]:
        say(f"  missing: {match['missing']}")
    if match["instead"]:
        say(f"  instead: {match['instead']}")


@reflect_command(
    "set",
    AGENTS,
    "guard set p-use-uv-not-pip-81d0 block",
    "guard set p-leave-the-lock-file-77c2 warn --path uv.lock --instead 'uv lock'",
    "guard set p-lint-first-0c1e block --command 'git commit' --unless-ran 'make lint'",
    group=command,
)
@click.argument("note_id", metavar="ID")
@click.argument("action", type=click.Choice(("watch", "warn", "block", "off"), case_sensitive=False), required=False)
@_repeatable("--command", "WORDS", "Catch this program with these leading arguments and flags.")
@_repeatable("--path", "GLOB", "Catch writes to these files.")
@_repeatable("--content", "REGEX", "Catch this text being added; with --path, only there.")
@click.option("--finish", is_flag=True, help="Catch the end of a turn that changed files.")
@_repeatable("--branch", "GLOB", "Only on such a branch.")
@_repeatable("--changed", "GLOB", "Only if the session, or the commit, has changed such a file.")
@_repeatable("--text", "REGEX", "Only if the command's arguments, message or body match.")
@_repeatable("--unless-ran", "WORDS", "Not if this command has passed since the last edit.")
@_repeatable("--unless-changed", "GLOB", "Not if the session has changed such a file too.")
@_repeatable("--unless-text", "REGEX", "Not if the command's text matches.")
@_repeatable("--unless-used", "NAME", "Not if the session has used this tool, skill or sub-agent.")
@click.option("--instead", metavar="TEXT", help="What the agent should do instead.")
@_repeatable("--except", "CASE", "Let this command or glob through, besides those so far.", "exceptions")
@_repeatable("--drop", "PART", "Take a part out, such as path or unless-ran.")
@write_options
def set_(session: Invocation, note_id: str, action: str | None, dry_run: bool, as_json: bool, **parts: Any) -> None:
    """Make a guard watch, warn or block, or give a pattern one. This accepts the pattern.

    What you do not name stays as it is, but --path and --content take the place of a command.
    off removes the guard, and keeps the lesson as advice.
    """
    from reflect.guard.sentence import describe

    if not action and not any(parts.values()):
        raise click.UsageError("Give an action: watch, warn, block or off.")
    note = session.open().guards.set(note_id, action, dry_run=dry_run, **parts)
    does = f"will {note.guard.action} on {describe(note.guard)}" if note.guard else "is advice, with no guard"
    report_change(note.applied, f"{note.id} {does}", note.to_json(), as_json=as_json)
    if note.guard and note.status == "stale":
        warn([f"{note.id} is stale, so its guard does nothing until `reflect` has repaired it"])


@reflect_command("snooze", AGENTS, "guard snooze p-use-uv-not-pip-81d0 2h", "guard snooze 81d0 off", group=command)
@click.argument("note_id", metavar="ID")
@click.argument("duration", nargs=-1, metavar="[DURATION]")
@write_options
def snooze(session: Invocation, note_id: str, duration: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Switch a guard off on this machine for a while.

    DURATION is such as 30m, 2h, 1d or 1w, and an hour by default. off wakes the guard.
    """
    result = session.open().guards.snooze(note_id, " ".join(duration) or "1h", dry_run=dry_run)
    if as_json:
        print_json(result)
        return
    state = f"snoozed until {result['snoozed_until']}" if result["snoozed_until"] else "awake"
    say(f"{result['id']} {'would be' if dry_run else 'is'} {state}")


@reflect_command("replay", AGENTS, "guard replay p-use-uv-not-pip-81d0", "guard replay 81d0 logs/", group=command)
@click.argument("note_id", metavar="ID")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--all-projects", is_flag=True, help="Also try it on other projects' sessions.")
@json_option
def replay(session: Invocation, note_id: str, paths: tuple[str, ...], all_projects: bool, as_json: bool) -> None:
    """Run a guard over past sessions: those that were learned from, or the transcripts at PATH."""
    result = session.open().guards.replay(note_id, paths, all_projects=all_projects)
    if as_json:
        print_json(result)
    else:
        if result["matches"]:
            print_table([_replayed(match) for match in result["matches"]], ("Day", "Lesson", "Where", "Call", ""))
        say(result["sentence"], bold=True)
        say(result["summary"])
        if result["other_projects"]:
            tell(f"Left out: {count(result['other_projects'], 'call')} in other projects (--all-projects).")
    warn(result["problems"])


def _replayed(match: dict[str, Any]) -> tuple[str, ...]:
    source, reply = match["source"], match["objection"]
    outcome = "" if match["outcome"] in (None, "ok") else match["outcome"]
    reaction = f"you: “{one_line(reply, 50)}”" if reply else outcome
    where = f"{source['host']} {source['session'][:8]}:{source['line']}"
    return (match["at"] or "")[:10], match["period"], where, one_line(match["matched"], 70), reaction
