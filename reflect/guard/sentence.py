"""A guard in plain words."""

from collections.abc import Sequence

from reflect.guard.shell.environments import names_an_environment
from reflect.model.guard import Guard

_VERBS = {"watch": "Counts", "warn": "Warns about", "block": "Blocks"}


def sentence(guard: Guard) -> str:
    """The whole guard: "Blocks running `git commit` on the branch `main`."."""
    return f"{_VERBS[guard.action]} {describe(guard)}."


def describe(guard: Guard) -> str:
    """What the guard catches, as a phrase: "running `pip install`"."""
    phrase = _trigger(guard)
    if guard.commands and names_an_environment(guard.instead):
        phrase += " outside the virtual environment"
    if guard.branches:
        phrase += f" on the branch {_any_of(guard.branches)}"
    if guard.changed:
        phrase += f" {'with a change to' if _is_on_commits(guard) else 'after a change to'} {_any_of(guard.changed)}"
    if guard.text:
        phrase += f" with text that matches /{guard.text}/"
    if guard.exceptions:
        phrase += f", except {', '.join(guard.exceptions)}"
    if ways := _ways_through(guard):
        phrase += f", unless {', or '.join(ways)}"
    return phrase


def what_is_missing(guard: Guard) -> str:
    """What would let the call through, as an order. Empty for a guard that only forbids."""
    unless, orders = guard.unless, []
    if unless.ran:
        orders.append(f"run {_any_of(unless.ran)} after your last edit, and have it pass")
    if unless.changed:
        orders.append(f"change {_any_of(unless.changed)} too")
    if unless.text:
        orders.append(f"make its text match /{unless.text}/")
    if unless.used:
        orders.append(f"use {_any_of(unless.used)} first")
    return ", or ".join(orders)


def _trigger(guard: Guard) -> str:
    if guard.finish:
        return "finishing a turn" if guard.changed else "finishing a turn that changed files"
    if guard.commands:
        return f"running {_any_of(guard.commands)}"
    if guard.content:
        return f"adding /{guard.content}/" + (f" to {_any_of(guard.paths)}" if guard.paths else "")
    return f"writing {_any_of(guard.paths)}"


def _ways_through(guard: Guard) -> list[str]:
    unless, ways = guard.unless, []
    if unless.ran:
        ways.append(f"{_any_of(unless.ran)} has passed since {'that change' if guard.changed else 'the last edit'}")
    if unless.changed:
        ways.append(f"{_any_of(unless.changed)} was changed too")
    if unless.text:
        ways.append(f"its text matches /{unless.text}/")
    if unless.used:
        ways.append(f"{_any_of(unless.used)} was used in the session")
    return ways


def _is_on_commits(guard: Guard) -> bool:
    return bool(guard.commands) and all(command.split()[:2] == ["git", "commit"] for command in guard.commands)


def _any_of(names: Sequence[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} or {last}" if others else last
