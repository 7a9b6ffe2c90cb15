"""Drafts a guard on a command, from the words and the shell calls on either side of them."""

import re
import shlex
from collections.abc import Iterator, Sequence

from reflect.guard.correction.wording import Ban
from reflect.guard.shell.arguments import family, fits, program_name, read_arguments
from reflect.guard.shell.script import Command
from reflect.guard.shell.wrappers import RUNNERS, SHELLS, Words
from reflect.model.guard import Guard

# Tools that do the same job, so that asking for one rules out the one that was just used.
_RIVAL_GROUPS = """
    pip uv poetry pipenv conda pdm | npm pnpm yarn bun | npx bunx pnpx | grep rg ag | find fd | jest vitest mocha
    | black flake8 isort pylint ruff | tox nox | docker podman | curl wget | mypy pyright | eslint biome oxlint
    | prettier biome | terraform tofu | mvn gradle | rm trash | pytest unittest | docker-compose | apt apt-get
"""
_RIVALS = [frozenset(group.split()) for group in _RIVAL_GROUPS.split("|")]
# Too much else goes through these for a guard on the bare name.
_GENERAL = SHELLS | {"git", "python", "node", "make", "go", "cargo", "gh", "cd", "ls", "cat", "echo", "test", "env"}
_WITH_SUBCOMMANDS = RUNNERS - {"npx", "uvx", "bunx"} | {
    *("pip", "bun", "git", "docker", "podman", "cargo", "go", "gh", "kubectl", "helm", "terraform", "tofu", "apt"),
    *("apt-get", "brew", "make", "ruff"),
}
KNOWN_PROGRAMS = frozenset().union(*_RIVALS, _GENERAL, _WITH_SUBCOMMANDS, {"sudo", "sed", "chmod", "pkill", "killall"})
_ALSO_WORDS = frozenset({"find", "make", "go", "test", "black", "trash", "bundle", "hatch", "echo"})
_SUBCOMMANDS = frozenset(
    {"install", "add", "push", "commit", "reset", "rebase", "stash", "clean", "checkout", "publish", "apply", "destroy"}
)
_IDIOMS = {"force push": "git push --force", "push force": "git push --force"}


def command_guards(
    bans: Sequence[Ban], requests: Sequence[str], before: Sequence[Command], after: Sequence[Command]
) -> Iterator[Guard]:
    """Candidates, the best supported first. `before` is newest first."""
    bans = [ban for ban in bans if ban.terms and not ban.editing]
    for ban in bans:
        for command in before:
            if pattern := _named_part(ban.terms, command.words):
                yield _guard(pattern, command, requests, after)
    for ban in bans:
        # If the agent takes up the command only now, the words were read the wrong way round.
        if (pattern := _spelled_out(ban, requests)) and not any(fits(pattern, later.words) for later in after):
            yield _guard(pattern, None, requests, after)
    # A ban that fits nothing is a condition or another subject, and then the request may be narrower than it looks.
    if bans:
        return
    for request in requests:
        for command in before:
            if _is_replaced(command, request, after):
                yield _guard(_head(command.words), command, [request], after)


def _named_part(terms: Sequence[str], words: Words) -> Words:
    """The part of a command that the terms name, if they all name something in it."""
    arguments = read_arguments(words)
    program, depth, flags = arguments.program, 0, []
    operands = list(arguments.operands[:4])
    terms = [part for term in terms for part in (term.split("-") if term.lower().startswith("force-") else [term])]
    named = False
    for term in terms:
        stem = term.lower()
        forms = [term, stem, *(stem.removesuffix(ending) for ending in ("ing", "es", "s"))]
        flag = term if term.startswith("-") else f"--{stem}"
        if family(stem) == program:
            named = True
        elif position := next((operands.index(form) + 1 for form in forms if form in operands), 0):
            depth = max(depth, position)
        elif (spelled := read_arguments([*_head(words), flag]).flags) and spelled <= arguments.flags:
            flags.append(flag)
        else:
            return ()
    # Without the program's name, only a subcommand or a flag with its dashes is sure to mean this command.
    unmistakable = program in _WITH_SUBCOMMANDS if depth else any(term.startswith("-") for term in terms)
    if not named and not unmistakable:
        return ()
    if program in _GENERAL and not depth and not flags:
        return ()
    head = _head(words)
    name = program_name(terms[0]) if family(terms[0]) == program else head[0]
    return (name, *(operands[:depth] or head[1:]), *flags)


def _spelled_out(ban: Ban, requests: Sequence[str]) -> Words:
    """The command that the words alone name beyond doubt."""
    if idiom := _IDIOMS.get(" ".join(ban.terms).lower().replace("-", " ").removesuffix("ing")):
        return tuple(idiom.split())
    if ban.terms == ("--no-verify",):
        return ("git", "commit", "--no-verify")
    program, *rest = ban.terms
    if not all(re.fullmatch(r"[\w./:=@-]+", term) for term in ban.terms) or program.startswith("-"):
        return ()
    if ban.quoted:
        return (
            ban.terms
            if (program in KNOWN_PROGRAMS or ban.running) and (rest or family(program) not in _GENERAL)
            else ()
        )
    program = program.lower()
    if not rest:
        plain = program not in _ALSO_WORDS or any(_are_rivals(program, request) for request in requests)
        return (program,) if program in KNOWN_PROGRAMS - _GENERAL and plain else ()
    subcommand = program in _WITH_SUBCOMMANDS - _ALSO_WORDS and rest[0] in _SUBCOMMANDS
    flags_only = all(term.startswith("-") for term in (rest[1:] if subcommand else rest))
    return (program, *rest) if program in KNOWN_PROGRAMS and flags_only else ()


def _is_replaced(command: Command, request: str, after: Sequence[Command]) -> bool:
    """Whether asking for this tool rules out the command."""
    program, wanted = family(command.words[0]), request.split()
    if program in _GENERAL or not wanted or any(family(words[0]) == family(wanted[0]) for words in command.outer):
        return False
    if _are_rivals(program, wanted[0]):
        return True
    # The same command, now run through the tool that was asked for.
    return any(
        later.words == command.words and any(family(words[0]) == wanted[0] for words in later.outer) for later in after
    )


def _guard(pattern: Words, offence: Command | None, requests: Sequence[str], after: Sequence[Command]) -> Guard:
    program = family(pattern[0])
    asked = [request for request in requests if request.split() and not fits(pattern, request.split())]
    tools = {family(request.split()[0]) for request in asked} - {program}
    accepted = next(
        (later for later in after if not fits(pattern, later.words) and _does_the_job(later, pattern, offence, tools)),
        None,
    )
    named = (request for request in asked if family(request.split()[0]) in KNOWN_PROGRAMS | RUNNERS)
    instead = next((request for request in named if request != program), None)  # `git` is no way out of `git push`.
    if accepted:
        instead = shlex.join(_replacement(accepted.words, pattern, offence))
    return Guard(
        commands=(shlex.join(pattern),),
        instead=instead,
        catches=(_example(offence) if offence else shlex.join(pattern),),
        allows=(_example(accepted),) if accepted else (),
    )


def _does_the_job(later: Command, pattern: Words, offence: Command | None, tools: set[str]) -> bool:
    """Whether a later command is what the agent ran in place of the offending one."""
    program = family(later.words[0])
    if program in tools or _are_rivals(family(pattern[0]), program):
        return "--version" not in later.words
    flagged = any(word.startswith("-") for word in pattern)
    return flagged and offence is not None and _head(later.words) == _head(offence.words)


def _replacement(words: Words, pattern: Words, offence: Command | None) -> Words:
    """The accepted command, without the operands that were only for this once."""
    head = _head(words)
    if head[0] == family(pattern[0]):
        return (*head, *(word for word in words if word.startswith("--") and offence and word not in offence.words))
    if pattern[0] in words[1:4]:
        return words[: words.index(pattern[0], 1) + 1] + tuple(word for word in pattern[1:] if word in words)
    return head


def _head(words: Words) -> Words:
    """The program, and its subcommand if it has them."""
    arguments = read_arguments(words)
    subcommand = arguments.operands[:1] if arguments.program in _WITH_SUBCOMMANDS else ()
    return (arguments.program, *subcommand)


def _are_rivals(program: str, other: str) -> bool:
    return program != other and any(program in group and other in group for group in _RIVALS)


def _example(command: Command) -> str:
    """One short line: a commit message in a heredoc does not belong in a header."""
    if "\n" not in command.text and len(command.text) <= 160:
        return command.text
    return shlex.join(word if "\n" not in word and len(word) <= 60 else "..." for word in command.words[:16])
