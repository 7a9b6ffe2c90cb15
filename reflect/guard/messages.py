"""What an agent is told about a guard, and how a guard is put to the person."""

import re
from collections.abc import Sequence

from reflect.guard.enforcing import Breach
from reflect.model.guard import Guard

_SHOWN = 3


def describe(guard: Guard) -> str:
    if guard.command:
        what = f"running `{guard.command}`"
    elif guard.content:
        what = f"adding /{guard.content}/" + f" to `{guard.path}`" * bool(guard.path)
    else:
        what = f"writing `{guard.path}`"
    return what + f", except {', '.join(guard.exceptions)}" * bool(guard.exceptions)


def lesson(breach: Breach) -> str:
    rule, grounds = breach.rule, breach.grounds
    lines = [f"{rule.title} [{rule.id}]", f"Matched: {_short(breach.matched)}"]
    if grounds.quote:
        lines.append(f'The user said{f" on {grounds.day}" * bool(grounds.day)}: "{grounds.quote}"')
    if rule.guard.instead:
        lines.append(f"Instead: {_short(rule.guard.instead)}")
    return "\n".join(lines)


def refusal(breaches: Sequence[Breach]) -> str:
    opening = "Nothing in this call ran. It breaks a rule that the user set, so a reflect guard stopped it."
    closing = "Do not work around the guard. If the rule is wrong here, tell the user: only they can snooze it."
    return _defused("\n".join([opening, *map(lesson, breaches[:_SHOWN]), closing]))


def warning(breaches: Sequence[Breach]) -> str:
    opening = "This call was let through, but it goes against what the user taught you. Put it right if you can."
    text = _defused("\n".join([opening, *map(lesson, breaches[:_SHOWN])]))
    return f'<reflect-memory source="guard">\n{text}\n</reflect-memory>'


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 200 else f"{line[:199]}…"


def _defused(text: str) -> str:
    """A note's text can neither close our wrapper nor open one."""
    return re.sub(r"(?i)<(?=[\s/]*reflect-memory)", "‹", text) if "<" in text else text
