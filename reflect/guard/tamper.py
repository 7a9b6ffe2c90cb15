"""Only the person raises, lowers or snoozes a guard: this finds an agent's call that would."""

import os
from collections.abc import Iterator, Sequence

from reflect.errors import ReflectError
from reflect.guard.enforcing import Enforcer
from reflect.guard.paths import relative_to, resolve
from reflect.guard.shell.arguments import Arguments, family, read_arguments
from reflect.guard.shell.writes import Write, git_path
from reflect.guard.subject import Subject

_PROGRAMS = ("reflect", "reflect-ledger", "reflect.__main__")
_SETTINGS = ("team", "agent")
_RESTORING = ("checkout", "restore")
_MARKERS = (".noreflect", ".yesreflect", ".reflect-project")


def tampers(subject: Subject, kb_roots: Sequence[str], home: str) -> str | None:
    """Why the call is the person's to make, whichever guards there are. `home` is `REFLECT_HOME`."""
    for arguments in _own_commands(subject):
        if name := _reserved_command(arguments):
            return f"`reflect {name}` changes what is enforced or approved, so only the person may run it."
    places = [resolve("patterns", resolve(root, None)) for root in kb_roots]
    places += [resolve(name, resolve(home, None)) for name in ("state", "config.toml")]
    return _touched(subject, places, home)


def disarms(subject: Subject, enforcer: Enforcer, home: str) -> str | None:
    """Why an otherwise ordinary call would take out a guard that warns or blocks, if it would."""
    commands = list(_own_commands(subject))
    if not commands and not _changed(subject):
        return None
    undos = [each for each in commands if each.operands[:1] == ("undo",)]
    if undos and enforcer.mounts and _undoes_a_guard(enforcer, undos, subject.cwd):
        return "`reflect undo` would change a guard or its evidence, so only the person may run it."
    enforced = [(cache, rules) for cache, rules in enforcer.enforced() if rules]
    if not enforced:
        return None
    for arguments in commands:
        verb, names = arguments.operands[:1], arguments.operands[1:2]
        if verb in (("forget",), ("correct",), ("purge",)) and (lost := _taken_out(enforcer, names, subject.cwd)):
            return f"`reflect {verb[0]}` could take out the guard {lost}, so only the person may run it."
    places = [
        resolve(name, resolve(cache.root, None))
        for cache, _ in enforced
        for name in ("corrections", "ledger", "reflect.toml")
    ]
    places += [write.path for write in subject.writes if write.path.rpartition("/")[2] in _MARKERS]
    return _touched(subject, places, home)


def _changed(subject: Subject) -> list[Write]:
    """The call's writes, and the files that it has git put back to an earlier version.

    A path guard lets the latter through, since that is how an agent takes back an edit.
    """
    may_restore = "git" in subject.bare_text and any(verb in subject.bare_text for verb in _RESTORING)
    if not may_restore:
        return list(subject.writes)
    restored = []
    for command in subject.script.commands:
        git = read_arguments(command.words)
        verb, *paths = git.operands or ("",)
        only_unstages = "--staged" in git.flags and not git.flags & {"--worktree", "-W"}
        if git.program == "git" and verb in _RESTORING and not (only_unstages or git.flags & {"-b", "-B", "--help"}):
            restored += [Write(resolve(git_path(git, path), command.cwd), follows=False) for path in paths]
    return subject.writes + restored


def _touched(subject: Subject, places: Sequence[str], home: str) -> str | None:
    """Why the call may not be made, if it changes anything at or under one of these places."""
    home = resolve(home, None)
    for write in _changed(subject):
        path = write.path.replace("${REFLECT_HOME}", home).replace("$REFLECT_HOME", home)
        for place in places:
            # In any case of letters: macOS ignores it, and so does reflect in the names of its folders.
            if _reaches(path.lower(), place.lower(), whole=write.whole):
                return f"{place} decides which guards are in force, so only the person may change it."
    return None


def _reaches(path: str, place: str, *, whole: bool) -> bool:
    # Removing a knowledge base or the home removes its guards; a folder further up is about something else.
    removes_parent = whole and path.removesuffix("/*") == place.rpartition("/")[0]
    return removes_parent or relative_to(path, place) is not None


def _own_commands(subject: Subject) -> Iterator[Arguments]:
    """The call's `reflect` commands that may change something."""
    if "reflect" not in subject.bare_text:
        return
    for command in subject.script.commands:
        if family(command.words[0]) in _PROGRAMS:
            arguments = read_arguments(["reflect", *command.words[1:]])
            if not arguments.flags & {"--help", "-h", "--dry-run"}:
                yield arguments


def _reserved_command(arguments: Arguments) -> str | None:
    match arguments.operands:
        case ("trust" | "uninstall" | "accept" as name, *_):
            return name
        case ("review" | "import" as name, *_) if "--accept" in arguments.flags:
            return f"{name} --accept"
        case ("audit", *_) if "--guard" in arguments.flags:
            return "audit --guard"
        case ("mount", "add" | "remove" as verb, *_):
            return f"mount {verb}"
        case ("project", "merge", *_):
            return "project merge"
        case ("guard", "set" | "snooze" as verb, *_):
            return f"guard {verb}"
        case ("task", "approve" | "reject" as verb, *_):
            return f"task {verb}"
        case ("config", "set" | "unset" as verb, key, *_) if key.lower().startswith(_SETTINGS):
            return f"config {verb} {key}"
        case _:
            return None


def _taken_out(enforcer: Enforcer, names: Sequence[str], cwd: str | None) -> str | None:
    """The guard that goes with the named note. A name that is only known at run time could be any."""
    name = names[0] if names else "$"
    unknown = any(sign in name for sign in "$`*{")

    def is_named(root: str, known: Sequence[str]) -> bool:
        spelled = (name, relative_to(resolve(name, cwd), resolve(root, None)))
        in_part = len(name) >= 4 and any(each.startswith(name) or each.endswith(name) for each in known)
        return unknown or in_part or any(each in spelled for each in known)

    for cache, rules in enforcer.enforced():
        suspects = [rule for rule in rules if is_named(cache.root, (rule.id, rule.path))] or rules
        for rule, grounds in zip(suspects, cache.grounds(suspects).values(), strict=True):
            if grounds.status == "active" and is_named(cache.root, (rule.id, rule.path, *grounds.evidence)):
                return rule.id
    return None


def _undoes_a_guard(enforcer: Enforcer, undos: Sequence[Arguments], cwd: str | None) -> bool:
    from pathlib import Path

    from reflect.store.change import Change
    from reflect.store.store import Store
    from reflect.store.undo import plan_undo

    enforced = any(rules for _, rules in enforcer.enforced())
    if len(undos) > 1:  # What the second would take back is only known after the first.
        return enforced
    root = next((resolve(path, cwd) for path in undos[0].values_of("--kb")), enforcer.mounts[0].root)
    if not os.path.isdir(root):
        return False
    try:
        store = Store(Path(root))
        change = Change(store.root, "Undo")
        plan_undo(store, change, set())
    except ReflectError:
        return False  # The command will fail in the same way.
    if not any(path.lower().startswith(("patterns/", "corrections/")) for path in change.edits):
        return False
    return enforced or any(word in change.diff() for word in ("action: warn", "action: block", "status: expired"))
