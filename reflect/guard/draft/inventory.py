"""What a project really has: the commands that its agents run, the files that they change, its branches and tools."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from reflect.guard.facts import names_used
from reflect.guard.live import LiveCheckouts
from reflect.guard.past_checkouts import PastCheckouts
from reflect.guard.paths import matching, relative_to
from reflect.guard.shell.arguments import read_arguments
from reflect.guard.shell.wrappers import Words
from reflect.guard.subject import Subject
from reflect.state.turn_log import Part
from reflect.store.projects.identity import Project

_LOOKING = """
    awk basename bash cat cd chmod command cp cut date diff dirname du echo env exit export false file find grep head
    jq kill ls lsof mkdir mv open pkill printf ps pwd read rg rm sed set sh sleep sort source stat tail tee test timeout
    time touch tr tree true type uniq wait wc which xargs [ .
"""
_SAYS_NOTHING = frozenset(_LOOKING.split())
_WITH_TWO_SUBCOMMANDS = ("gh", "docker")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9]*(?:[:_-][a-z0-9]+)*")
_NO_SOURCE = frozenset({"md", "mdx", "txt", "json", "yaml", "yml", "toml", "lock", "log", "csv", "svg", "html", "xml"})
_TEST_GLOBS = ("*_test.*", "*.test.*", "*.spec.*", "test_*.py", "*Test.*", "*Tests.*", "*_spec.rb", "tests/", "test/")
_TEMPLATES = tuple(
    f"{folder}{name}.md"
    for folder in (".github/", "", "docs/")
    for name in ("PULL_REQUEST_TEMPLATE", "pull_request_template")
)
_SOURCE_SHARE = 0.05


@dataclass(frozen=True)
class Inventory:
    """Each list has the most frequent first."""

    commands: Sequence[str] = ()
    """Programs with their subcommands, such as `mise run test:ci`."""
    files: Sequence[str] = ()
    """From the top of the checkout."""
    branches: Sequence[str] = ()
    helpers: Sequence[str] = ()
    """Skills and sub-agents."""
    template_headings: Sequence[str] = ()
    """Of the project's template for pull requests."""

    @cached_property
    def source_globs(self) -> tuple[str, ...]:
        """The kinds of file that its code is written in."""
        suffixes = Counter(posixpath.splitext(name)[1][1:] for name in self.files)
        code = {suffix: number for suffix, number in suffixes.most_common() if suffix and suffix not in _NO_SOURCE}
        return tuple(f"*.{suffix}" for suffix, number in code.items() if number >= _SOURCE_SHARE * sum(code.values()))

    @cached_property
    def test_globs(self) -> tuple[str, ...]:
        """The names that its tests have."""
        return tuple(glob for glob in _TEST_GLOBS if matching([glob], self.files))


def take_inventory(sessions: Iterable[Sequence[Part]], files: Sequence[str] = ()) -> Inventory:
    """From the past sessions of one project. `files` are more that it is known to have."""
    commands, changed, branches, helpers = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    roots = set()
    for parts in sessions:
        for part in parts:
            checkouts = PastCheckouts(part.project or Project("", part.session.cwd or "", ()))
            subjects = [Subject(call, turn.cwd, checkouts=checkouts) for turn in part.turns for call in turn.calls]
            commands.update({head for subject in subjects for head in _heads(subject)})
            changed.update({name for subject in subjects for name in _files(subject)})
            helpers.update({name for subject in subjects for name in names_used(subject)[1:] if name != "*"})
            branches.update({turn.branch for turn in part.turns if turn.branch and turn.branch != "HEAD"})
            roots.add(checkouts.own.root)
    known_files = list(dict.fromkeys([*_by_frequency(changed), *files]))
    headings = _template_headings(sorted(roots))
    return Inventory(_by_frequency(commands), known_files, _by_frequency(branches), _by_frequency(helpers), headings)


def _by_frequency(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))


def _heads(subject: Subject) -> list[str]:
    commands = subject.script.commands if subject.call.command else []
    # What pnpm and yarn run by its bare name is a script of the project's, and no program.
    own = (command for command in commands if not command.outer or command.outer[-1][0] not in ("pnpm", "yarn"))
    return [head for command in own if (head := _head(command.words))]


def _head(words: Words) -> str | None:
    arguments = read_arguments(words)
    if arguments.program in _SAYS_NOTHING or not re.fullmatch(r"[\w.+-]+", arguments.program):
        return None
    depth = 2 if arguments.program in _WITH_TWO_SUBCOMMANDS or arguments.operands[:1] == ("run",) else 1
    head = [arguments.program]
    for operand in arguments.operands[:depth]:
        if not _SUBCOMMAND.fullmatch(operand):
            break
        head.append(operand)
    return " ".join(head)


def _files(subject: Subject) -> list[str]:
    places = ((write.path, subject.checkout_of_write(write)) for write in subject.writes if write.added)
    own = ((path, checkout.root) for path, checkout in places if checkout.name == subject.checkouts.own.name)
    return [name for path, root in own if root and (name := relative_to(path, root))]


def _template_headings(roots: Sequence[str]) -> list[str]:
    disk = LiveCheckouts(Project("", "", ()))
    texts = (disk.text_of(f"{root}/{name}") for root in roots for name in _TEMPLATES)
    return re.findall(r"(?m)^#{1,4} +(.+?)\s*$", next(filter(None, texts), ""))
