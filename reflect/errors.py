"""The errors that `reflect` raises on purpose. Each front door presents them once; anything else is a bug."""


class ReflectError(Exception):
    """A failure with a cause that the person can act on, and the next step if there is one."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.remedy = remedy

    def explain(self) -> str:
        return f"{self}\n{self.remedy}".rstrip()


class InvalidInput(ReflectError):
    """An argument, a setting or a file holds a value that cannot be used."""


class NotFound(ReflectError):
    """No note, trace or knowledge base has this name."""


class Conflict(ReflectError):
    """The files are not in the state that the change was made for. Nothing was written."""


class Unavailable(ReflectError):
    """A model, a server, a lock or a program cannot be had right now."""
