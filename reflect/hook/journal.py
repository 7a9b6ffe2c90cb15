"""A hook's own session journal, with what only its host can tell."""

from functools import cached_property

from reflect.guard.facts import Facts
from reflect.guard.journal import Journal
from reflect.hosts.dialects import HookEvent


class HookJournal(Journal):
    """The journal of the event's session."""

    def __init__(self, event: HookEvent, root: str = "") -> None:
        """`root` is the project's folder, where the host's settings may be."""
        super().__init__(event.host, event.session)
        self._event, self._root = event, root

    @cached_property
    def facts(self) -> Facts:
        facts = super().facts
        facts.sees_every_tool = lambda: self.saw_other_tools or self._is_wired_for_every_tool
        if self._event.host == "codex" and (transcript := self._event.transcript):
            from reflect.hosts.exit_codes import has_failed

            facts.has_failed = lambda call: has_failed(transcript, call)
        return facts

    @cached_property
    def _is_wired_for_every_tool(self) -> bool:
        from reflect.hosts.wiring.inspection import misses_tools

        return not misses_tools(self._event.host, self._root)
