"""What transcripts say of the repository that a folder belonged to, kept in the local state."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from reflect.hosts.transcripts.results import Reading
from reflect.learn.projects.folders import session_folder
from reflect.model.turn import Turn
from reflect.state.turn_log import TurnLog
from reflect.store.projects.identity import normalise_remote, real_folder, switched_off

Kind = Literal["remote", "link", "branch", "origin"]
"""The folder's own `remote`; a `link` to a repository that a session pushed to or had a pull request in; a `branch`
that was checked out; the `origin`, which is the folder that it was a worktree of."""

_PULL_REQUEST = re.compile(r"(https?://\S+?)(?:/-)?/(?:pulls?|merge_requests|pull-requests)/\d+")
_PUBLISHES = re.compile(r"\bgit push\b|\bgh pr create\b|\bglab mr create\b")
_ACTS_ELSEWHERE = re.compile(r"\b(?:cd|pushd)\s|\s(?:-C|-R|--repo)\b")
_PUSHED_TO = re.compile(r"(?m)^To (\S+[:/]\S+/\S+)\r?\n[ +*=!-]")


class Clue(NamedTuple):
    """One thing that is known of a folder."""

    folder: str
    kind: Kind
    value: str


class Clues:
    """All that have been gathered. They are saved with the turn log, since a transcript is not read twice."""

    def __init__(self, log: TurnLog) -> None:
        self._database = log.database

    def add(self, clues: Iterable[Clue]) -> None:
        """Those that are known already change nothing."""
        self._database.executemany("INSERT OR IGNORE INTO clues VALUES (?, ?, ?)", set(clues))

    def gather(self, file: str, reading: Reading, passed_over: Sequence[str] = ()) -> None:
        """Adds those of a reading. One with a link and no turn goes by the sessions logged or passed over before."""
        folders = []
        for session, turns in reading.sessions:
            self.add(worktree_clues({}, turns))
            if folder := session_folder(file, session, turns):
                folders.append(folder)
                if not switched_off(folder):
                    self.add(session_clues(folder, session.remote, turns))
        self.add(worktree_clues(reading.clues.worktrees, ()))
        if reading.clues.pull_requests:
            logged = self._database.execute("SELECT cwd FROM parts WHERE file = ? AND cwd NOT NULL", (file,))
            began_in = next(iter([*folders, *(cwd for (cwd,) in logged), *passed_over]), None)
            if began_in and not switched_off(began_in):
                self.add(pull_request_clues(began_in, reading.clues.pull_requests))

    def by_kind(self) -> dict[Kind, dict[str, set[str]]]:
        """For each kind, the values of each folder."""
        found: dict[Kind, dict[str, set[str]]] = defaultdict(dict)
        for folder, kind, value in self._database.execute("SELECT folder, kind, value FROM clues"):
            found[kind].setdefault(folder, set()).add(value)
        return found


def session_clues(folder: str, remote: str | None, turns: Sequence[Turn]) -> Iterator[Clue]:
    """What a session tells of the folder that it began in. What it did in any other does not count."""
    real = real_folder(folder)
    if remote:
        yield Clue(real, "remote", normalise_remote(remote))
    here = [turn for turn in turns if f"{turn.cwd or folder}/".startswith(f"{folder}/")]
    yield from (Clue(real, "branch", branch) for branch in {turn.branch for turn in here} if branch)
    commands = {call.id: call.command for turn in here for call in turn.calls if call.id and call.command}
    for turn in here:
        command = commands.get(turn.call_id or "", "")
        if _PUBLISHES.search(command) and not _ACTS_ELSEWHERE.search(command):
            addresses = [*_PUSHED_TO.findall(turn.text), *_PULL_REQUEST.findall(turn.text)]
            yield from (Clue(real, "link", normalise_remote(address)) for address in addresses)


def pull_request_clues(folder: str, addresses: Iterable[str]) -> Iterator[Clue]:
    """The repositories of the pull requests that a host linked to a session in this folder."""
    for found in filter(None, map(_PULL_REQUEST.match, set(addresses))):
        yield Clue(real_folder(folder), "link", normalise_remote(found[1]))


def worktree_clues(entered: dict[str, str], turns: Iterable[Turn]) -> Iterator[Clue]:
    """The worktrees that a host recorded as `entered`, and those that the agent added or removed with git."""
    for worktree, origin in [*entered.items(), *_worktrees_in_commands(turns)]:
        yield Clue(real_folder(worktree), "origin", real_folder(origin))


def _worktrees_in_commands(turns: Iterable[Turn]) -> Iterator[tuple[str, str]]:
    for turn in turns:
        for call in turn.calls:
            if turn.cwd and call.command and ("worktree add" in call.command or "worktree remove" in call.command):
                yield from _worktrees_in_script(call.command, turn.cwd)


def _worktrees_in_script(script: str, cwd: str) -> Iterator[tuple[str, str]]:
    # With the shell's grammar, which most runs do without.
    from reflect.guard.paths import resolve
    from reflect.guard.shell.arguments import read_arguments
    from reflect.guard.shell.script import read_script
    from reflect.guard.shell.writes import git_path

    for command in read_script(script, cwd).commands:
        git = read_arguments(command.words)
        if git.program == "git" and git.operands[:2] in (("worktree", "add"), ("worktree", "remove")):
            origin = resolve(git_path(git, "."), command.cwd)
            yield from ((resolve(path, origin), origin) for path in git.operands[2:3] if not {"$", "\0"} & set(path))
