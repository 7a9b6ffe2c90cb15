"""A command reduced to what `unless: ran` compares, so that a session's journal holds no secret."""

from collections.abc import Sequence
from functools import cache
from zlib import crc32

from reflect.guard.shell.arguments import plain_operand, read_arguments, split_command
from reflect.guard.shell.programs import OPTIONAL_RUN, SEVERAL_TARGETS

Outline = Sequence[Sequence[int]]
"""Two lists of 16-bit hashes: the program with its leading operands, and what may come in any order."""

_MOST_WORDS = 12


def outline(words: Sequence[str]) -> Outline:
    """`pnpm run test` has that of `pnpm test`, and the targets of `make` count in any order."""
    arguments = read_arguments(words)
    operands = list(map(plain_operand, arguments.operands[:_MOST_WORDS]))
    if arguments.program in OPTIONAL_RUN and operands[:1] == ["run"]:
        del operands[0]
    unordered = [*arguments.flags, *map("=".join, arguments.values)]
    if arguments.program in SEVERAL_TARGETS:
        operands, unordered = [], operands + unordered
    return [_hashes([arguments.program, *operands]), sorted(_hashes(unordered))]


@cache
def outline_of(command: str) -> Outline:
    """Of a command that a note names."""
    return outline(split_command(command) or [""])


def satisfies(given: Outline, wanted: Outline) -> bool:
    """Whether the given command is the wanted one, perhaps with more arguments."""
    return given[0][: len(wanted[0])] == wanted[0] and set(wanted[1]).issubset(given[1])


def _hashes(words: Sequence[str]) -> list[int]:
    return [crc32(word.encode(errors="replace")) & 0xFFFF for word in words]
