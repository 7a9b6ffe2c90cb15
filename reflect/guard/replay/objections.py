"""What the person made of a past call: whether they complained of it, and whether they had asked for it."""

import re
from collections.abc import Sequence
from itertools import islice

from reflect.guard.correction.drafting import draft_guard
from reflect.guard.correction.wording import find_bans
from reflect.guard.replay.results import Replay
from reflect.guard.replay.timeline import Moment
from reflect.model.guard import Guard

_TURNS_TO_NOTICE = 3
"""People often see what is missing only a turn or two later."""


class Conversation:
    """The person's turns around each moment of one session."""

    def __init__(self, moments: Sequence[Moment]) -> None:
        self._moments = moments
        self._prompts = [place for place, moment in enumerate(moments) if moment.kind == "prompt"]

    def objection(self, place: int, replay: Replay) -> str | None:
        """The person's words against this moment. Empty if they refused it without any, and None if they let it be."""
        moment, guard = self._moments[place], replay.guard
        later = list(islice((each for each in self._prompts if each > place), _TURNS_TO_NOTICE))
        replies = [self._moments[each] for each in later]
        if replies and (self._was_stopped(place, later[0]) or _asks_for_what_was_missing(replies[0].turn.text, guard)):
            return replies[0].turn.text
        for reply in replies if guard.has_conditions else replies[:1]:
            if (reply.part.session.id, reply.turn.line) in replay.said_at:
                return reply.turn.text
        if replies and _forbids(replies[0].turn.text, moment, guard):
            return replies[0].turn.text
        return "" if moment.outcome == "refused" else None

    def was_asked_for(self, place: int, guard: Guard) -> bool:
        """Whether the prompt of this turn orders the command that the guard forbids."""
        prompt = max((each for each in self._prompts if each < place), default=None)
        if prompt is None or guard.has_conditions:
            return False
        words = self._moments[prompt].turn.text[:2000].lower()
        named = any(all(_has_word(words, word) for word in _telling_words(command)) for command in guard.commands)
        return named and not find_bans(words)

    def _was_stopped(self, place: int, reply: int) -> bool:
        said, turn = self._moments[reply].turn, self._moments[place].turn
        went_on = any(each.call and each.turn is not turn for each in self._moments[place:reply])
        return (said.interrupted or said.refusal) and not went_on


def _asks_for_what_was_missing(words: str, guard: Guard) -> bool:
    files = [glob.rpartition("/")[2] for glob in guard.unless.changed if "*" not in glob]
    wanted = (*guard.unless.ran, *guard.unless.used, *filter(None, files))
    return len(words) < 2000 and any(_has_word(words.lower(), name.lower()) for name in wanted)


def _forbids(words: str, moment: Moment, guard: Guard) -> bool:
    """Whether these words, said to this call, would have given a guard like this one."""
    if moment.call is None or guard.has_conditions:
        return False
    drafted = draft_guard(words[:2000], [moment.call], [], moment.part.project and moment.part.project.root)
    if drafted and guard.commands:
        return bool(_programs(drafted) & _programs(guard))
    return drafted is not None and not drafted.commands and bool(drafted.content) == bool(guard.content)


def _programs(guard: Guard) -> set[str]:
    return {command.partition(" ")[0] for command in guard.commands}


def _telling_words(command: str) -> list[str]:
    """People say "merge the PR", not `gh pr merge`."""
    words = [word.strip("-") for word in command.lower().split()]
    return words[1:] or words


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))
