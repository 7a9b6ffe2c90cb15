"""What a script's shape says about exit statuses: which commands wait for which, and whose failure is the script's."""

from collections.abc import Sequence

_CANNOT_FAIL = ("echo", "printf", "true", ":")


class Chain:
    """Follows a script as it is read. Commands go by their numbers."""

    def __init__(self) -> None:
        self.needs: tuple[int, ...] = ()
        """What must have passed for the next command to run, by `&&` or `if`."""
        self.last: list[int] = []
        """The commands of the latest simple command: itself, and those that it wraps."""
        self.earlier: dict[int, list[int]] = {}
        """For each simple command, the one before it."""
        self.needed: dict[int, tuple[int, ...]] = {}
        self._fatal: list[int] = []
        self._alternative_to = range(0)
        self._stops_at_failure = False

    def either(self, tried: range) -> None:
        """The next command runs only if these failed."""
        self._alternative_to = tried

    def start(self, words: Sequence[str], number: int, *, wrapped: bool) -> tuple[int, ...]:
        """Notes a command, and returns those that must have passed for it to run."""
        self.needed[number] = needs = (*self._fatal, *self.needs)
        if wrapped:
            self.last.append(number)
        else:
            self.earlier[number], self.last = self.last, [number]
        if words[0] == "exit":
            self._fatal += self._alternative_to
        if self._stops_at_failure and len(self._fatal) < 1000:
            self._fatal.append(number)
        if words[0] == "set" and any(word.startswith("-") and "e" in word for word in words[1:]):
            self._stops_at_failure = True
        self._alternative_to = range(0)
        return needs


def deciding(commands: Sequence[Sequence[str]], chain: Chain) -> list[int]:
    """The last command, or the one before an `&& echo`: if the script fails, it has failed or has not run."""
    last = chain.last
    while last and commands[last[0]][0] in _CANNOT_FAIL:
        earlier = chain.earlier.get(last[0], [])
        last = earlier if earlier and earlier[0] in chain.needed[last[0]] else []
    return last
