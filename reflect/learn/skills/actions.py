"""What a tool call did that could be a step: a command, an edit, or the start of a skill or sub-agent. Pure."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from reflect.guard.facts import SKILL_FILE
from reflect.guard.shell.arguments import family, read_arguments
from reflect.guard.shell.script import Command, read_script
from reflect.model.call import SLASH_COMMAND, ToolCall
from reflect.text.paths import shown_path

Risk = Literal["publishes", "deletes", "merges"]

_PLUMBING = frozenset(
    """: [ [[ ag awk base64 basename bat break cat cd chmod column comm continue cut date df diff dirname du echo env
    exit export false fd file find grep head jq less ls lsof mkdir mktemp nl od paste pgrep popd printf ps pushd pwd
    read readlink realpath return rg sed seq set sleep sort source . stat strings tail tee test touch tr tree true type
    uniq unset wait wc which xxd""".split()  # noqa: SIM905
)
"""An agent reads and finds its way with these in any job."""
_INTERPRETERS = ("python", "node", "ruby", "perl", "bash", "sh", "zsh")
_RUNNERS = ("uv", "uvx", "poetry", "pipx", "conda", "npx", "bunx", "npm", "pnpm", "yarn", "bundle", "mise", "python")
"""They belong to the command that they run. `timeout` and `xargs` do not."""
_TWO_WORDS = ("gh", "glab", "aws", "gcloud", "az", "kubectl", "git worktree", "git stash", "docker compose")
_NO_SUBCOMMAND = ("rm", "cp", "mv", "ln", "open", "curl", "wget", "pytest", "ssh", "scp", "kill", "pkill")
_WORD = re.compile(r"[a-z][a-z:_-]*")
_SCRATCH = re.compile(r"^(?:/private)?/tmp/(?!tmp)|/\.(?:claude|codex|gemini)/(?:projects|plans|tmp|memories)/")
_SKILL_FILE = re.compile(SKILL_FILE)
_VARIANTS = {
    "git branch": ("git branch -d", {"--delete", "-D"}),
    "git checkout": ("git checkout -b", {"-b", "-B"}),
    "git switch": ("git checkout -b", {"-c", "-C", "--create"}),
    "git push": ("git push --delete", {"--delete"}),
    "git tag": ("git tag --list", {"-l", "--list", "--sort", "--contains", "--points-at"}),
    "git rebase": ("git rebase --continue", {"--continue", "--abort", "--skip"}),
}
"""With one of these flags, a command does another job."""
_LOOKS = re.compile(
    r"git (?:status|log|show|diff|branch|grep|blame|describe|remote|config|tag --list|(?:worktree|stash) list"
    r"|rev-.*|ls-.*|merge-base|check-ignore|cat-file|for-each-ref)"
)
_RISKS: dict[Risk, re.Pattern[str]] = {
    "deletes": re.compile(r"git (?:branch -d|clean|reset|stash drop|worktree (?:remove|prune))$|^rm$|delete|destroy"),
    "merges": re.compile(r"(?:git|gh pr|glab mr) merge$"),
    "publishes": re.compile(
        r"(?:git|docker) push$|(?:gh|glab) \w+ (?:create|comment|review|close|upload|edit|ready)$|^gh api --method"
        r"|publish|deploy|upload|(?:run|make|just) release|(?:terraform|tofu|kubectl) apply|^(?:scp|rsync)$"
    ),
}


class Action(NamedTuple):
    """One thing that the agent did."""

    kind: Literal["command", "edit", "skill", "agent"]
    key: str
    """The same whenever it does the same job: `git push`, `edit CHANGELOG.md`, `agent reviewer`."""
    words: tuple[str, ...]
    """A command's words, or the one name of the file, skill or sub-agent."""
    folder: str = ""
    """Where a command ran, below the checkout."""

    @property
    def only_looks(self) -> bool:
        return bool(_LOOKS.fullmatch(self.key))

    @property
    def risk(self) -> Risk | None:
        if self.kind != "command" or "--dry-run" in self.words:
            return None
        return next((risk for risk, pattern in _RISKS.items() if pattern.search(self.key)), None)


def actions_of(call: ToolCall, cwd: str | None, root: str | None) -> Iterator[Action]:
    """`root` is the checkout that the session works in."""
    if call.starts:
        is_skill = "skill" in call.name.lower() or call.name == SLASH_COMMAND
        kind: Literal["skill", "agent"] = "skill" if is_skill else "agent"
        name = call.starts.lstrip("/").split(" ")[0]
        yield Action(kind, f"{kind} {name.lower()}", (name,))
    for name in _SKILL_FILE.findall(call.command or ""):  # Codex takes up a skill by reading its file.
        yield Action("skill", f"skill {name.lower()}", (name,))
    for write in call.writes:
        path, name = _below(write.path, root), re.split(r"[/\\]", write.path)[-1]
        if path or not _SCRATCH.search(write.path):  # Outside the checkout, it is in a worktree.
            yield Action("edit", f"edit {name}", (path or name,))
    commands = read_script(call.command, call.folder or cwd).commands if call.command else []
    wrappers = {command.outer[-1] for command in commands if command.outer}
    for command in commands:
        if command.words not in wrappers and (key := command_key(command.words)):
            yield Action("command", key, _words_from_root(command, root), _below(command.folder or "", root))


def command_key(words: Sequence[str]) -> str | None:
    """The program and its subcommands. None for a command that is no step of any job."""
    arguments = read_arguments(words)
    program, operands = arguments.program, list(arguments.operands)
    if program in _PLUMBING or not re.fullmatch(r"[a-z][\w.+-]*", program) or arguments.flags & {"--help", "--version"}:
        return None
    if program in _INTERPRETERS:
        script = operands[0] if operands and not arguments.flags & {"-c", "-e", "-m", "-p"} else ""
        return PurePosixPath(script).name if "." in script and not script.startswith(("/tmp", "/private")) else None
    if operands[:1] == ["api"] and len(operands) > 1:
        return _api_key(words, operands[1])
    if operands[:1] == ["run"] and program in (*_RUNNERS, "bun"):
        return " ".join([program, *operands[:2]])
    depth = 0 if program in _NO_SUBCOMMAND else 1
    if program in _TWO_WORDS or " ".join([program, *operands[:1]]) in _TWO_WORDS:
        depth = 2
    key = " ".join([program, *(word for word in operands[:depth] if _WORD.fullmatch(word))])
    if key in _VARIANTS and arguments.flags & _VARIANTS[key][1]:
        return _VARIANTS[key][0]
    if key == "git diff" and any("..." in operand for operand in operands):
        return "git diff ..."  # Of a whole branch.
    if key == "git tag" and len(operands) == 1:
        return "git tag --list"
    return "git checkout" if key == "git switch" else key


def _api_key(words: Sequence[str], endpoint: str) -> str:
    parts = endpoint.partition("?")[0].strip("/").split("/")
    named = [part for part in (parts[3:] if parts[0] == "repos" else parts) if _WORD.fullmatch(part)]
    sends = {"POST", "PATCH", "PUT", "DELETE"} & set(words) or (endpoint != "graphql" and {"-f", "-F"} & set(words))
    is_mutation = any("mutation" in word for word in words)
    return f"{words[0]} api {'--method ' if sends or is_mutation else ''}{'/'.join(named)}"


def _words_from_root(command: Command, root: str | None) -> tuple[str, ...]:
    """With its runner, and with nothing of this machine's folders."""
    words = next((outer for outer in command.outer if family(outer[0]) in _RUNNERS), command.words)
    if words[:2] == ("git", "-C"):
        words = (words[0], *words[3:])
    return tuple(_below(word, root) or shown_path(Path(word)) if word.startswith("/") else word for word in words)


def _below(path: str, root: str | None) -> str:
    """Empty for the root itself, and for what lies outside it."""
    if root and path.replace("\\", "/").startswith(f"{root}/".replace("\\", "/")):
        return path[len(root) + 1 :].replace("\\", "/")
    return "" if path == "." or path.startswith(("/", "~", "$", "..")) or ":" in path else path
