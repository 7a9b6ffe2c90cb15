"""The real commands, files and helpers that a rule's words stand for."""

import posixpath
import re

from reflect.guard.correction.command import KNOWN_PROGRAMS
from reflect.guard.draft.inventory import Inventory
from reflect.guard.shell.arguments import family, read_arguments, split_command
from reflect.guard.shell.script import is_simple_command

# What people call a check, and what its commands have in their names.
_CHECKS = {
    r"integration tests?": r"integration|test[:_-](?:ci|all)",
    r"(?:e2e|end-to-end) tests?": r"e2e|playwright|cypress",
    r"tests?(?: suite)?": r"\b(?:py|vi)?tests?\b|\b(?:jest|mocha|rspec|phpunit|tox|nox|ctest)\b",
    r"lint(?:er|ers|ing)?": r"lint|\b(?:ruff|flake8|clippy|biome|rubocop|prek|pre-commit)\b",
    r"format(?:ter|ting)?": r"fmt\b|\b(?:format|prettier|black)\b",
    r"type[ -]?check(?:er|s|ing)?": r"type-?check|\b(?:tsc|mypy|pyright)\b",
    r"build": r"\b(?:xcode)?build\b",
}
_RUN_CHECKS = frozenset({"just", "mise", "task", "dotnet", "swift", "xcodebuild", "pre-commit", "prek", "tsc", "mix"})
_FILE_NAME = r"(?<![\w./~@-])\.?[\w*@-]+(?:[./][\w*{},.@-]*[\w*}])*/?(?![\w(])"
_EXTENSION = r".*\.(?:[a-z]{1,5}|\{[a-z,]+\})"
_MOST_ALTERNATIVES = 8


def commands_in(words: str, inventory: Inventory) -> tuple[str, ...]:
    """Those that the words spell out or, failing that, the project's commands for the check that they name."""
    spelled = [command for span in re.findall(r"`([^`]+)`", words) for command in _as_commands(span, inventory)]
    if not spelled:
        whole = (rf"(?<![\w-]){re.escape(command)}(?![\w:-])" for command in inventory.commands if " " in command)
        spelled = [found[0] for pattern in whole if (found := re.search(pattern, words))]
        spelled = [command for command in spelled if not any(other.startswith(f"{command} ") for other in spelled)]
    if spelled or "`" in words:
        return tuple(dict.fromkeys(spelled))
    for name, in_command in _CHECKS.items():
        if re.search(rf"(?i)\b{name}\b", words):
            named = (each for each in inventory.commands if re.search(in_command, each) and not each.startswith("git "))
            return tuple(named)[:_MOST_ALTERNATIVES]
    return ()


def files_in(words: str, inventory: Inventory) -> tuple[str, ...]:
    """Globs for the files and folders that the words name beyond doubt."""
    globs = []
    for found in re.finditer(_FILE_NAME, words):
        quoted = words[: found.start()].count("`") % 2 == 1
        if glob := _as_glob(found[0].rstrip(",."), inventory, quoted=quoted):
            globs.append(glob)
    return tuple(dict.fromkeys(globs))


def folders_called(words: str, inventory: Inventory) -> tuple[str, ...]:
    """Globs for the project's folders that have one of these words for a name, as `docs/plans` has "plans"."""
    names = {word.removesuffix("s") for word in re.findall(r"[a-z]{4,}", words.lower())}
    globs = []
    for file in inventory.files:
        folders = file.split("/")[:-1]
        named = [depth for depth, folder in enumerate(folders, 1) if folder.lower().removesuffix("s") in names]
        globs += ["/".join([*folders[:depth], "**"]) for depth in named[-1:] if file.endswith((".md", ".html"))]
    return tuple(dict.fromkeys(globs))


def helpers_in(words: str, inventory: Inventory) -> tuple[str, ...]:
    """The skills and sub-agents that the words name."""
    labelled = re.findall(r"`?\b([a-z]+(?:[:-][a-z]+)+)`? (?:skill|(?:sub-?)?agent)\b", words)
    slashed = re.findall(r"(?:^|[\s`])/([a-z]+(?:[:-][a-z]+)*)(?![\w/.])", words)
    known = [name for name in inventory.helpers if "-" in name and name.rpartition(":")[2] in words.lower()]
    return tuple(dict.fromkeys([*slashed, *labelled] or known))


def _as_commands(span: str, inventory: Inventory) -> list[str]:
    """The commands of a code span, each up to its first placeholder, file or comment."""
    programs = KNOWN_PROGRAMS | _RUN_CHECKS | {command.partition(" ")[0] for command in inventory.commands}
    commands = []
    for part in re.split(r"&&|;", span.partition(" #")[0]):
        command = re.split(r"\s(?:[<\[{$|>]|\S*(?:\.\.\.|…|\*))", part.strip())[0]
        words = split_command(command)
        if words and (family(words[0]) in programs or words[0].startswith("./")) and is_simple_command(command):
            commands.append(command if read_arguments(words).operands or len(words) > 1 else words[0])
    return commands


def _as_glob(name: str, inventory: Inventory, *, quoted: bool) -> str | None:
    name = name.removeprefix("./")
    if "*" in name:
        return name if "/" in name or re.fullmatch(_EXTENSION, name) else None
    folder = name.rstrip("/")
    if name.endswith("/") or ("/" in name and any(file.startswith(f"{folder}/") for file in inventory.files)):
        return f"{folder}/**"
    if name in inventory.files and ("." in name or quoted or name.isupper()):
        return name if "/" in name else f"/{name}"
    if re.fullmatch(_EXTENSION, name):
        known = any(posixpath.basename(file) == name for file in inventory.files)
        return name if known or quoted or name.endswith(".md") or name.startswith(".") else None
    if name.isupper() and len(name) > 4 and any(posixpath.basename(file) == f"{name}.md" for file in inventory.files):
        return f"{name}.md"
    return None
