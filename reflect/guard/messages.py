"""What an agent is told about a guard, and how a guard is put to the person."""

from collections.abc import Sequence

from reflect.guard.enforcing import Breach
from reflect.model.guard import Guard
from reflect.model.wrapper import inert, wrapped
from reflect.text.strings import one_line

_SHOWN = 3
_LINE_CHARS = 200


def describe(guard: Guard) -> str:
    """What the guard catches, as a phrase: "running `pip install`"."""
    if guard.command:
        what = f"running `{guard.command}`"
    elif guard.content and guard.path:
        what = f"adding /{guard.content}/ to `{guard.path}`"
    elif guard.content:
        what = f"adding /{guard.content}/"
    else:
        what = f"writing `{guard.path}`"
    return f"{what}, except {', '.join(guard.exceptions)}" if guard.exceptions else what


def lesson(breach: Breach) -> str:
    """The rule, what broke it, the person's words and the alternative, a line each."""
    rule, grounds = breach.rule, breach.grounds
    lines = [f"{rule.title} [{rule.id}]", f"Matched: {one_line(breach.matched, _LINE_CHARS)}"]
    if grounds.quote:
        when = f" on {grounds.day}" if grounds.day else ""
        lines.append(f'The user said{when}: "{grounds.quote}"')
    if rule.guard.instead:
        lines.append(f"Instead: {one_line(rule.guard.instead, _LINE_CHARS)}")
    return "\n".join(map(one_line, lines))


def refusal(breaches: Sequence[Breach]) -> str:
    """Why a call was blocked."""
    opening = "Nothing in this call ran. It breaks a rule that the user set, so a reflect guard stopped it."
    closing = "Do not work around the guard. If the rule is wrong here, tell the user: only they can snooze it."
    return inert("\n".join([opening, *map(lesson, breaches[:_SHOWN]), closing]))


def warning(breaches: Sequence[Breach]) -> str:
    """What to add to the context for a call that was let through. The wrapper keeps it from being learned."""
    opening = "This call was let through, but it goes against what the user taught you. Put it right if you can."
    return wrapped("\n".join([opening, *map(lesson, breaches[:_SHOWN])]), source="guard")
