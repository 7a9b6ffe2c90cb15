"""Asks the person for one key, a line of text or a choice."""

import re
from collections.abc import Callable, Sequence

import click

from reflect.cli.output import say, warn
from reflect.errors import InvalidInput
from reflect.text.strings import one_line

_CHOICES = 9


def ask_key(menu: str) -> str:
    """One of the keys that the menu has in brackets. `q`, Ctrl-C and Ctrl-D raise `click.Abort` or its like."""
    say(menu, fg="cyan")
    while True:
        if (key := click.getchar().lower()) in ("q", ""):
            raise click.Abort
        if f"[{key}]" in menu:
            return key


def ask_line(label: str, start: str = "") -> str | None:
    """`start` is there to be edited. None if the person goes back with Ctrl-C."""
    from prompt_toolkit import prompt

    try:
        return one_line(prompt(f"{label}: ", default=start))
    except (KeyboardInterrupt, EOFError):
        return None


def ask_choice(question: str, options: Callable[[str], Sequence[tuple[str, str]]]) -> str | None:
    """`options` gives the values and labels that match a search. None if the person goes back."""
    search = ""
    while True:
        found = options(search)[:_CHOICES]
        for number, (_, label) in enumerate(found, start=1):
            say(f"  [{number}] {one_line(label)}")
        say(f"{question if found else 'There is none.'} [/] searches, and any other key goes back.", fg="cyan")
        if (key := click.getchar()) != "/":
            return {str(number): value for number, (value, _) in enumerate(found, start=1)}.get(key)
        search = ask_line("Search") or ""


def ask_numbers(label: str, offered: Sequence[int]) -> list[int]:
    """Empty if the person goes back."""
    typed: str | None = ""
    while typed := ask_line(f"{label} (such as 1-4 7, or all)", typed or ""):
        try:
            return numbers_in(typed, offered)
        except InvalidInput as error:
            warn([error])
    return []


def numbers_in(typed: str, offered: Sequence[int]) -> list[int]:
    """A range may span numbers that are not offered, but must hold one that is."""
    chosen: set[int] = set()
    for part in re.sub(r"\s*[-–]\s*", "-", typed.lower()).replace(",", " ").split():
        meant: Sequence[int] = ()
        if part == "all":
            meant = offered
        elif ends := re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part):
            meant = range(int(ends[1]), int(ends[2] or ends[1]) + 1)
        if not (found := {number for number in offered if number in meant}):
            raise InvalidInput(f"{part!r} is no card that is still open")
        chosen |= found
    return sorted(chosen)
