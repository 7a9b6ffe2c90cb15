"""The chores that lessons are about, such as a commit: their commands, their words, and the steps before them. Pure.

Text that arrives beside a command's result is too late for that command, so a lesson is given a step earlier.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from reflect.text.sentences import own_sentences
from reflect.text.words import fold


class Chore(NamedTuple):
    """The patterns read folded text, and match whole words."""

    commands: tuple[str, ...]
    steps_before: tuple[str, ...]
    mentioned: str
    """In a lesson that is about it."""
    asked: str
    """In a prompt that asks for it."""
    includes: tuple[str, ...] = ()
    """The chores that have to be done first."""


_LEAD_INS = "and|then|now|just|also|please|ok|yes|first|let'?s|(?:can|could) (?:you|we)|you can|(?:you|time|ready) to"
_ORDER = rf"(?:^|[.,;:!?&] ?| - |\b(?:{_LEAD_INS}) )"
"""What stands before a verb that asks for something: "commit this", and not "the last commit"."""
_OBJECT = (
    r"(?=$|[.,!;]| ?&| (?:th[aeio]\w+|the|it|all|every\w+|changes|what|your|my|and|to|now|first|when|up|with|v?\d))"
)
"""What follows such a verb: "push it", and not "push failed"."""
_PULL_REQUEST = "prs?|mrs?|(?:pull|merge) requests?"

CHORES = {
    "branch": Chore(
        ("git checkout -b", "git switch -c", "git worktree add"),
        ("git fetch", "git pull"),
        mentioned="(?:feature|new|separate) branch(?:es)?|branch (?:off|from|names?)|branching|worktrees?",
        asked=rf"{_ORDER}(?:create|make|start|cut|use)\b[^.?!]{{0,20}}(?:branch|worktree)|branch o(?:ut|ff)"
        r"|(?:in|on) an? (?:new|separate|feature) branch",
    ),
    "commit": Chore(
        ("git commit",),
        ("git add", "git diff --cached", "git diff --staged"),
        mentioned="commit(?:s|ted|ting)?(?! (?:hash|sha|id))|提交|コミット|커밋",
        asked=rf"{_ORDER}commit{_OBJECT}|(?:make|create|into) (?:\w+ )?commits?"
        r"|(?<=[一-鿿]) ?commit|提交|コミット|커밋",
    ),
    "push": Chore(
        ("git push",),
        ("git commit",),
        mentioned="push(?:es|ed|ing)?(?! notif)|推送|プッシュ",
        asked=f"{_ORDER}push{_OBJECT}|推送|プッシュ",
        includes=("commit",),
    ),
    "pull request": Chore(
        ("gh pr create", "gh pr edit", "glab mr create"),
        ("git commit", "git push"),
        mentioned=f"{_PULL_REQUEST}|プルリク",
        asked=rf"(?:{_ORDER}|to )(?:open|create|raise|make|submit|file|put up|send|draft|update|push)\b[^.?!]{{0,25}}?"
        rf"\b(?:{_PULL_REQUEST})|in an? (?:new|separate) (?:{_PULL_REQUEST})|pr (?:it|this)"
        r"|[開开發发建]\w{0,3} ?pr|プルリク",
        includes=("commit", "push"),
    ),
    "merge": Chore(
        ("gh pr merge", "git merge", "glab mr merge"),
        ("gh pr checks", "gh pr create"),
        mentioned="merg(?:e|es|ed|ing)(?! request)|合併|合并|マージ",
        asked=f"{_ORDER}merge(?! (?:request|commit))|マージ",
    ),
    "release": Chore(
        ("gh release create", "git tag", "npm version", "npm publish", "pnpm publish", "cargo publish", "uv publish"),
        ("git tag", "npm version", "npm pack"),
        mentioned="releas(?:e|es|ing)|publish(?:ing)?|bump(?:ing)? the version|version bumps?|リリース|發布|发布",
        asked=rf"{_ORDER}(?:release|publish){_OBJECT}|(?:cut|do|make|prepare|create|push) (?:[\w.]+ ){{0,2}}release"
        rf"|{_ORDER}bump\b[^.?!]{{0,20}}version|リリース|發布|发布",
    ),
}
_JOBS = {
    "test": r"(?:re-?)?run\b[^.?!]{0,20}tests?",
    "lint": r"(?:run|fix)\b[^.?!]{0,20}lint(?:er|ing)?",
    "install": rf"{_ORDER}(?:install|add\b[^.?!]{{0,30}}(?:dependency|dependencies|package|library))",
    "deploy": f"{_ORDER}(?:re)?deploy",
    "migrat": r"migrate|(?:add|create|write|run)\b[^.?!]{0,20}migrations?",
}
"""A part of a command's name, whatever the project's tools are, and the words that ask for such a command."""


def chores_mentioned(lesson: str) -> list[Chore]:
    text = fold(lesson)
    return [chore for chore in CHORES.values() if _says(chore.mentioned, text)]


def chores_of(command: str) -> list[Chore]:
    """`git push --force` is a push, and `gh pr` is all that can be done with a pull request."""
    words = command.split()[:3]
    if len(words) < 2:
        return []
    return [chore for chore in CHORES.values() if any(_start_alike(words, each.split()) for each in chore.commands)]


def steps_before(commands: Iterable[str]) -> list[str]:
    """The commands that tend to come just before these."""
    return list(dict.fromkeys(step for each in commands for chore in chores_of(each) for step in chore.steps_before))


class Asked:
    """What a prompt asks the agent to run."""

    def __init__(self, prompt: str) -> None:
        """Only the person's own sentences count, and not a log that they pasted."""
        self._text = fold(". ".join(own_sentences(prompt)))
        named = [chore for chore in CHORES.values() if _says(chore.asked, self._text)]
        self._chores = [*named, *(CHORES[name] for chore in named for name in chore.includes)]
        self._jobs = [job for job, asked in _JOBS.items() if _says(asked, self._text)]

    def means(self, command: str) -> bool:
        """Whether it asks for this command's chore or job, or names the command itself."""
        if any(chore in self._chores for chore in chores_of(command)) or any(job in command for job in self._jobs):
            return True
        name = fold(command)
        if name not in self._text:
            return False
        return " " in name and _says(rf"(?:{_ORDER}|run |do an? ){re.escape(name)}", self._text)


def _start_alike(one: list[str], other: list[str]) -> bool:
    return all(a == b for a, b in zip(one, other, strict=False))


def _says(pattern: str, text: str) -> bool:
    """Also where the word touches Chinese or Japanese."""
    return bool(re.search(f"(?:(?<![a-z0-9_/])|(?![a-z0-9_]))(?:{pattern})(?![a-z0-9_/])", text))
