"""The commits, pull requests and files that came of an exchange, read from the agent's calls. Pure."""

import re
from collections.abc import Iterator, Sequence

from reflect.guard.shell.arguments import Arguments, read_arguments
from reflect.guard.shell.script import read_script
from reflect.learn.episodes.exchanges import Exchange
from reflect.model.call import ToolCall
from reflect.model.turn import Turn
from reflect.text.strings import one_line

_SUBJECT_CHARS = 120
_MAY_PUBLISH = re.compile(r"\bgit\b.*\bcommit\b|\b(?:gh pr|glab mr) create\b")
_FROM_HEREDOC = re.compile(r"^\$\(\s*cat\s*<<.*\n")
_OPENS_REQUEST = (("gh", "pr", "create"), ("glab", "mr", "create"))
_REQUEST_ADDRESS = re.compile(r"/(?:pull|merge_requests)/(\d+)")
_REQUEST_NAME = re.compile(r"(?i)\b(?:PR|MR|pull request) ?[#!](\d+)")
_MESSAGES_TO_NUMBER = 3
"""Tools' output is not kept, so a new pull request's number is sought in so many of the agent's next messages."""
_WORKTREE = re.compile(r"^(?:[^/]+/)?\.?worktrees/[^/]+/")
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/|\.\./")


def commits(exchange: Exchange) -> list[str]:
    """Their subjects."""
    subjects: list[str] = []
    for _, arguments, stdin in _commands(exchange.work):
        if arguments.program == "git" and arguments.operands[:1] == ("commit",) and "--dry-run" not in arguments.flags:
            subject = _subject([*arguments.values_of("--message"), stdin][0])
            if subject and "--amend" in arguments.flags:
                del subjects[-1:]
            subjects.append(subject)
    return list(dict.fromkeys(filter(None, subjects)))


def pull_requests(exchange: Exchange) -> list[str]:
    """Their titles, each after its number where the agent gave that."""
    numbers: dict[str, str | None] = {}
    for place, arguments, _ in _commands(exchange.work):
        is_request = (arguments.program, *arguments.operands[:2]) in _OPENS_REQUEST
        if is_request and (title := _subject("\n".join(arguments.values_of("--title")))):
            numbers[title] = _new_number(exchange.work[place + 1 :], taken=list(numbers.values()))
    return [f"#{number} {title}" if number else title for title, number in numbers.items()]


def files(exchange: Exchange) -> list[str]:
    """Those that were written inside the project, by their path in it."""
    part = exchange.part
    roots = [root.replace("\\", "/") for root in (part.project and part.project.root, part.session.cwd) if root]
    paths = (write.path.replace("\\", "/") for _, call in _passed(exchange.work) for write in call.writes)
    return list(dict.fromkeys(filter(None, (_inside(path, roots) for path in paths))))


def _inside(path: str, roots: Sequence[str]) -> str | None:
    for root in roots:
        if path.startswith(f"{root}/"):
            return _WORKTREE.sub("", path.removeprefix(f"{root}/"))
    return None if _ABSOLUTE.match(path) else path.removeprefix("./")


def _passed(work: Sequence[Turn]) -> Iterator[tuple[int, ToolCall]]:
    """The calls that are not known to have failed, each with the place of its message."""
    failed = {turn.call_id for turn in work if turn.call_id and turn.outcome not in (None, "ok")}
    return ((place, call) for place, turn in enumerate(work) for call in turn.calls if call.id not in failed)


def _commands(work: Sequence[Turn]) -> Iterator[tuple[int, Arguments, str]]:
    for place, call in _passed(work):
        if call.command and _MAY_PUBLISH.search(call.command):
            for command in read_script(call.command).commands:
                yield place, read_arguments(command.words), command.stdin or ""


def _subject(message: str) -> str:
    """Empty where the text came from a variable or from another command."""
    first = _FROM_HEREDOC.sub("", message).strip().partition("\n")[0]
    return "" if first.startswith("$") else one_line(first, _SUBJECT_CHARS)


def _new_number(later: Sequence[Turn], taken: Sequence[str | None]) -> str | None:
    text = "\n".join([turn.text for turn in later if turn.role == "assistant" and turn.text][:_MESSAGES_TO_NUMBER])
    named = [*_REQUEST_ADDRESS.findall(text), *_REQUEST_NAME.findall(text)]
    return next((number for number in named if number not in taken), None)
