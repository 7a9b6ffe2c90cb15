"""The notes that a tool call calls for, given at once or at the host's next chance to take text."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from reflect.errors import ReflectError
from reflect.guard.enforcing import Enforcer
from reflect.guard.journal import Journal
from reflect.guard.subject import Subject
from reflect.hosts.dialects import HookEvent, can_inject
from reflect.inject.at_tool import Called, called_for, give, is_news, put_off
from reflect.inject.touching import Touching
from reflect.inject.window import Window
from reflect.store.settings import load_settings

if TYPE_CHECKING:
    from reflect.inject.block import Block


class Reminders:
    """For one tool call. What cannot be done is reported to `failed`, and never costs a guard its answer."""

    def __init__(self, event: HookEvent, root: str, failed: Callable[[str], None]) -> None:
        self._event, self._root, self._failed = event, root, failed

    def before(self, enforcer: Enforcer, subject: Subject, journal: Journal, warned: Collection[str]) -> str:
        """The text to give now, if any. `warned` are the lessons that a guard gives with this call."""
        window = self._window()
        touching = Touching(subject, self._event.reads, lambda: bool(journal.facts.last_edits))
        called = called_for(enforcer, lambda trigger: is_news(window, trigger.id), touching.why)
        return self._give_or_put_off(window, called, enforcer, warned) if called else ""

    def after(self, enforcer: Callable[[], Enforcer]) -> str:
        """What has been put off."""
        window = self._window()
        if not window.due:
            return ""
        in_force = enforcer()
        called = called_for(in_force, lambda trigger: trigger.id in window.due, lambda each, _: window.due[each.id])
        return self._give_or_put_off(window, called, in_force, ()) if called else ""

    def _window(self) -> Window:
        return Window(self._root, self._event.host, self._event.session, self._event.agent)

    def _give_or_put_off(
        self, window: Window, called: Sequence[Called], enforcer: Enforcer, warned: Collection[str]
    ) -> str:
        try:
            if not can_inject(self._event):
                put_off(window, called, warned)
                return ""
            block = give(window, called, load_settings(self._root).inject, warned)
        except (ReflectError, OSError) as error:
            self._failed(f"a lesson was not given at a tool call: {error}")
            return ""
        if block.text or block.dropped:
            self._record(block, enforcer.project.name)
        return block.text

    def _record(self, block: "Block", project: str) -> None:
        from reflect.inject.trace import Given, record
        from reflect.state.activity import Event

        where = Event("shown", session=self._event.session, host=self._event.host, project=project)
        try:
            record(self._root, block.text, [Given("tool call", block)], where)
        except (ReflectError, OSError) as error:
            self._failed(f"what was injected was not recorded: {error}")
