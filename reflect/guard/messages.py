"""What an agent or the person is told when a guard fires."""

from collections.abc import Sequence

from reflect.guard.enforcing import Breach
from reflect.guard.sentence import what_is_missing
from reflect.model.wrapper import inert, wrapped
from reflect.text.strings import one_line

_SHOWN = 3
_LINE_CHARS = 200


def lesson(breach: Breach) -> str:
    """The rule, what broke it, what is missing, the person's words and the alternative, a line each."""
    rule, grounds = breach.rule, breach.grounds
    matched = one_line(breach.matched, _LINE_CHARS) + (f" ({breach.because})" if breach.because else "")
    lines = [f"{rule.title} [{rule.id}]", f"Matched: {matched}"]
    if missing := what_is_missing(rule.guard):
        lines.append(f"Missing: {missing}")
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


def sending_back(breaches: Sequence[Breach]) -> str:
    """Why a turn may not end yet. Hosts pass it on in the person's name, so the wrapper keeps it from being learned."""
    opening = "Before you finish: a reflect guard found that the user's rules ask for more."
    closing = "Do what is missing, and then finish. If a rule does not fit this task, say why. You are asked only once."
    return wrapped("\n".join([opening, *map(lesson, breaches), closing]), source="guard")


def unfinished(breaches: Sequence[Breach]) -> str:
    """For the person, when a turn has ended against a guard that warns."""
    return f"reflect: the turn ended without this: {'; '.join(breach.rule.title for breach in breaches)}"
