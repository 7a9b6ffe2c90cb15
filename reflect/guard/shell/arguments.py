"""A command's words as a program, operands and a set of flags, so that two spellings of one command compare equal."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from reflect.guard.shell.programs import (
    LONG_FORMS,
    SUBCOMMAND_ALIASES,
    UNBUNDLED,
    VALUE_FLAGS,
)


class Arguments(NamedTuple):
    """A command line, with each short flag in its long form where that is known."""

    program: str
    operands: tuple[str, ...]
    flags: frozenset[str]
    values: tuple[tuple[str, str], ...]
    """Each flag that has a value, with it."""

    def values_of(self, *flags: str) -> list[str]:
        """The values that were given to any of these flags."""
        return [value for flag, value in self.values if flag in flags]


def program_name(word: str) -> str:
    """The name without its folder, or Windows' `.exe` or `.cmd`."""
    name = word.replace("\\", "/").rpartition("/")[2]
    return name[:-4].lower() if name.lower().endswith((".exe", ".cmd")) else name


@lru_cache(maxsize=4096)
def family(word: str) -> str:
    """The program's name without a version: `pip` for /usr/bin/pip3.11."""
    name = program_name(word)
    bare = name.rstrip("0123456789.")
    return bare if bare in ("python", "pip", "pypy") else name


@cache
def split_command(command: str) -> tuple[str, ...]:
    """The words of a command that a note names. Empty if its quotes do not close."""
    if not any(sign in command for sign in "'\""):
        return tuple(command.split())
    import shlex

    try:
        return tuple(shlex.split(command))
    except ValueError:
        return ()


def read_arguments(words: Sequence[str]) -> Arguments:
    """Sorts a command's words, of which the first is the program, into operands, flags and values."""
    return _read_arguments(tuple(words))


@lru_cache(maxsize=4096)
def _read_arguments(words: tuple[str, ...]) -> Arguments:
    program = family(words[0])
    takes_value, long_forms = VALUE_FLAGS.get(program, "").split(), _long_forms(program)
    operands: list[str] = []
    flags: set[str] = set()
    values: list[tuple[str, str]] = []
    rest = iter(words[1:])
    for word in rest:
        if word == "--":
            flags.add(word)
            operands += rest
        elif word.startswith("-") and len(word) > 1:
            for flag, value in _split_flags(word, program, takes_value):
                value = next(rest, None) if value is None and flag in takes_value else value
                if value != "false":
                    flags.add(long_forms.get(flag, flag))
                if value is not None:
                    values.append((long_forms.get(flag, flag), value))
            if program == "python" and flags & {"-m", "-c"}:
                # The remaining words belong to the module, or to the code, which is never Python itself again.
                module = values[-1][1] if values else ""
                tail = read_arguments(["" if family(module) == "python" else module, *rest])
                return Arguments(program, tail.operands, tail.flags | flags, (*values, *tail.values))
        elif operands:
            operands.append(word)
        elif not (word.startswith("+") and program == "cargo") and not (program == "make" and "=" in word):
            operands.append(SUBCOMMAND_ALIASES.get(program, {}).get(word, word))
            # git's own -C and -c mean something else after the subcommand.
            takes_value = ([] if program == "git" else takes_value) + VALUE_FLAGS.get(f"{program} {word}", "").split()
            long_forms |= _long_forms(f"{program} {word}")
    return Arguments(program, tuple(operands), frozenset(flags), tuple(values))


def fits(pattern: Sequence[str], words: Sequence[str]) -> bool:
    """Whether `words` run the pattern's program with its leading operands and all its flags."""
    if not pattern or not _same_program(pattern[0], words[0]):
        return False
    wanted, given = read_arguments(pattern), read_arguments(words)
    leading = given.operands[: len(wanted.operands)]
    return (
        list(map(plain_operand, wanted.operands)) == list(map(plain_operand, leading))
        and wanted.flags <= given.flags
        and set(wanted.values) <= set(given.values)
    )


def _same_program(wanted: str, given: str) -> bool:
    folder = wanted.removeprefix("./").rpartition("/")[0]
    if folder and not f"/{given}".rpartition("/")[0].endswith("/" + folder.lstrip("/")):
        return False
    name, other = program_name(wanted), program_name(given)
    return name == other or (family(name) == family(other) and (name == family(name) or other.startswith(f"{name}.")))


def plain_operand(operand: str) -> str:
    """`docs` for `./docs/`."""
    return operand.removeprefix("./").rstrip("/") or operand[:1]


def _long_forms(key: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in LONG_FORMS.get(key, "").split())


def _split_flags(word: str, program: str, takes_value: list[str]) -> list[tuple[str, str | None]]:
    if word.startswith("--") or program in UNBUNDLED or word[1].isdigit():
        flag, equals, value = word.partition("=")
        return [("-" + flag.lstrip("-") if program in UNBUNDLED else flag, value if equals else None)]
    flags: list[tuple[str, str | None]] = []
    for position, letter in enumerate(word[1:], start=2):
        # What follows the -i of sed and perl is a backup's suffix.
        if f"-{letter}" in takes_value or (letter == "i" and program in ("sed", "perl")):
            return [*flags, (f"-{letter}", word[position:].removeprefix("=") or None)]
        if not letter.isalnum():
            break
        flags.append((f"-{letter}", None))
    return flags
