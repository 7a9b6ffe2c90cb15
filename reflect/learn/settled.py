"""What the verdicts in the ledger have settled, so that it is neither offered nor noted again."""

from collections.abc import Iterable, Sequence

from reflect.learn.candidates import Saying
from reflect.model.ledger import Entry, in_force


class Settled:
    """Verdicts that were undone do not count."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        verdicts = [entry for entry in in_force(entries) if entry.action == "verdict"]
        self.ids = {entry.id for entry in verdicts}
        """Of the cards, notes and single turns."""
        self._said = {str(hashed) for entry in verdicts for hashed in entry.detail.get("said", ())}

    def covers(self, said: Sequence[Saying]) -> bool:
        """Whether a card has decided any of these words, or each of their turns was decided alone."""
        return any(each.hash in self._said for each in said) or all(each.turn in self.ids for each in said)
