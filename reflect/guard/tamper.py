"""Only the person raises, lowers or snoozes a guard: this finds an agent's call that would."""

from collections.abc import Sequence

from reflect.guard.arguments import family, read_arguments
from reflect.guard.match import Subject
from reflect.guard.paths import relative_to, resolve
from reflect.guard.wrappers import Words

_PROGRAMS = ("reflect", "reflect-ledger", "reflect.__main__")


def tampers(subject: Subject, kb_roots: Sequence[str], home: str) -> str | None:
    """Why the call is the person's to make, if it is. `home` is `REFLECT_HOME`."""
    if "reflect" in subject.bare_text:
        for command in subject.script.commands:
            if name := _reserved_command(command.words):
                return f"`reflect {name}` changes which guards are in force, so only the person may run it."
    home = resolve(home, None)
    protected = [resolve("patterns", resolve(root, None)) for root in kb_roots] + [resolve("state", home)]
    for write in subject.writes:
        path = write.path.replace("${REFLECT_HOME}", home).replace("$REFLECT_HOME", home)
        for folder in protected:
            # Removing a knowledge base or the home removes its guards; a folder further up is about something else.
            removes_parent = write.whole and path.removesuffix("/*") == folder.rpartition("/")[0]
            if removes_parent or relative_to(path, folder) is not None:
                return f"{folder} decides which guards are in force, so only the person may change it."
    return None


def _reserved_command(words: Words) -> str | None:
    if family(words[0]) not in _PROGRAMS:
        return None
    arguments = read_arguments(["reflect", *words[1:]])
    if arguments.flags & {"--help", "-h", "--dry-run"}:
        return None
    match arguments.operands:
        case ("trust" | "uninstall" as name, *_):
            return name
        case ("guard", "set" | "snooze" as verb, *_):
            return f"guard {verb}"
        case ("config", "set" | "unset" as verb, key, *_) if key.lower().startswith("guard"):
            return f"config {verb} {key}"
        case _:
            return None
