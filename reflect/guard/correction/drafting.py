"""From a correction and the calls around it to a guard. No guard is better than a wrong one."""

import re
from collections.abc import Sequence
from itertools import chain

from reflect.guard.checking import check_guard
from reflect.guard.correction.command import command_guards
from reflect.guard.correction.wording import find_bans, find_requests
from reflect.guard.correction.write import content_guards, path_guards
from reflect.guard.paths import relative_to
from reflect.guard.subject import Subject
from reflect.model.call import ToolCall
from reflect.model.guard import Guard


def draft_guard(
    correction: str, before: Sequence[ToolCall], after: Sequence[ToolCall], root: str | None = None
) -> Guard | None:
    """A `watch` guard that passes its own examples. `before` and `after` are the agent's calls, oldest first."""
    bans, requests = find_bans(correction), find_requests(correction)
    if not bans and not requests:
        return None
    earlier = [Subject(call, root, root) for call in reversed(before)]
    ran = [command for subject in earlier for command in subject.script.commands]
    ran_next = [command for call in after for command in Subject(call).script.commands]
    writes = [
        write._replace(path=(subject.root and relative_to(write.path, subject.root)) or write.path)
        for subject in earlier
        for write in subject.writes
    ]
    candidates = chain(
        path_guards(bans, writes), command_guards(bans, requests, ran, ran_next), content_guards(bans, writes)
    )
    return next((guard for guard in candidates if not check_guard(guard)), None)


def forbids_what_is_asked(guard: Guard, lesson: str) -> bool:
    """Whether a lesson that rules nothing out names the very command: then the correction was read the wrong way."""
    words = set(re.findall(r"[\w-]+", lesson.lower().replace("check out", "checkout")))
    named = any(words.issuperset(command.lower().split()[1:] or [command]) for command in guard.commands)
    return named and not guard.instead and not find_bans(lesson)
