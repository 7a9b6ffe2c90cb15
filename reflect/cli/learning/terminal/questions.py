"""Turns the person's keys on one card into a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from reflect.cli.learning.terminal.asking import ask_choice, ask_key, ask_line
from reflect.cli.learning.terminal.showing import outline, show_opposites
from reflect.cli.output import say, warn
from reflect.errors import InvalidInput
from reflect.guard.replay.results import Replay
from reflect.learn.review.card import Card
from reflect.learn.review.queue import Queue
from reflect.learn.review.verdict import Verdict, parse_verdict
from reflect.model.guard import Action, Guard
from reflect.model.note import Note
from reflect.recall.filters import ALL_PROJECTS

_LADDER: dict[str, Action] = {"b": "block", "w": "warn", "c": "watch"}
_GUARD_KEYS = "[b]lock  [w]arn  only [c]ount"
_KEYS = {"edit": "[e]dit", "merge": "[m]erge", "scope": "[p]roject"}


class Questions:
    """Keeps what the person has typed or chosen for a card, until that is decided."""

    def __init__(
        self,
        card: Card,
        replay: Replay | None,
        opposites: Callable[[Card, Verdict], Sequence[Note]],
        current_queue: Callable[[], Queue],
    ) -> None:
        self.card, self.replay = card, replay
        self._opposites, self._current_queue = opposites, current_queue
        self._lesson: str | None = None
        self._project: str | None = None

    @property
    def menu(self) -> str:
        label = self.card.accept_label
        accept = "[a]ccept" if label == "Accept" else f"[a] {label.lower()}"
        own = [accept, *(keys for action, keys in _KEYS.items() if action in self.card.actions), "[r]eject"]
        own += ["[v]iew it whole"] if outline(self.card.body) != self.card.body else []
        menu = "  ".join([*own, "[s]kip  [l]ist  [u]ndo  [q]uit"])
        return f"{menu}\nor accept, and have its guard {_GUARD_KEYS}" if self._guard else menu

    def plain(self, *, lasting: bool) -> Verdict:
        """On the card as it stands. Accepting keeps the guard that it shows."""
        verdict = Verdict(self.card.id, lasting, seen=self.card.version)
        drafted = None if self.card.guard else self._guard
        return replace(verdict, guard=drafted and drafted.to_fields(), project=self._project) if lasting else verdict

    def answer(self, key: str) -> Verdict | None:
        """None if the key decided nothing."""
        if key == "r":
            return self.plain(lasting=False)
        if key == "m":
            return self._merge()
        if key == "v":
            say(self.card.body)
            return None
        if key == "p":
            self._choose_project()
            return None
        verdict = self._edit() if key == "e" else self.plain(lasting=True)
        if verdict and self._guard:
            key = ask_key(f"Its guard will {_GUARD_KEYS}") if key == "e" else key
            guard = self._guard._replace(action=_LADDER[key]) if key in _LADDER else None
            verdict = replace(verdict, guard=guard.to_fields()) if guard else verdict
        return verdict and self._with_a_word_on_opposites(verdict)

    @property
    def _guard(self) -> Guard | None:
        """The one on the card, if the person can set its action."""
        shown = self.replay.guard if self.replay else self.card.guard
        return shown if "guard" in self.card.actions else None

    def _edit(self) -> Verdict | None:
        while (typed := ask_line("The lesson", self._lesson or self.card.text)) is not None:
            self._lesson = typed
            try:
                return parse_verdict(replace(self.plain(lasting=True), lesson=typed or " "))
            except InvalidInput as error:
                warn([f"{error}. Ctrl-C goes back to the card."])
        return None

    def _merge(self) -> Verdict | None:
        card, in_force = self.card, self._current_queue().in_force

        def lessons(search: str) -> list[tuple[str, str]]:
            return [(note.id, note.lesson) for note in in_force.nearest(card.text, card.project, card.note, search)]

        into = ask_choice("Which lesson says the same?", lessons)
        return Verdict(card.id, True, same_as=into, seen=card.version) if into else None

    def _choose_project(self) -> None:
        names = dict.fromkeys(filter(None, [self.card.project, *self._current_queue().index.project_names()]))

        def projects(search: str) -> list[tuple[str, str]]:
            found = [(name, name) for name in names if search.lower() in name.lower()]
            return found if search else [(ALL_PROJECTS, "every project"), *found]

        if chosen := ask_choice("Where should it hold?", projects):
            self._project = chosen
            say(f"Once accepted, it holds in {'every project' if chosen == ALL_PROJECTS else chosen}.")

    def _with_a_word_on_opposites(self, verdict: Verdict) -> Verdict | None:
        if not (opposites := self._opposites(self.card, verdict)):
            return verdict
        show_opposites(opposites)
        key = ask_key("[y] replace that lesson  [k]eep both  [n] go back")
        return {"y": replace(verdict, replaces=opposites[0].id), "k": replace(verdict, keep_both=True)}.get(key)
