"""Plans an install or an uninstall for one host. Nothing is written until the plan is applied."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

from reflect.errors import InvalidInput, ReflectError
from reflect.hosts.wiring.command import launcher_for
from reflect.hosts.wiring.entries import add_hooks, add_server, remove_hooks, remove_server
from reflect.hosts.wiring.host import Files, Host
from reflect.hosts.wiring.inspection import DOUBLE_RUN, file_problems
from reflect.hosts.wiring.plan import FileEdit, Plan
from reflect.hosts.wiring.receipts import load_receipt, receipt_for
from reflect.hosts.wiring.registry import HOSTS, host_named
from reflect.hosts.wiring.settings_file import SettingsFile, read_bytes
from reflect.hosts.wiring.skill import is_untouched, signed, skill_path


def plan_install(host: str, *, program: Sequence[str], project: Path | None, kb: Path | None, skill: str) -> Plan:
    """`program` runs reflect; `project` is None for the user's own settings; `skill` is the text of SKILL.md."""
    target, launcher, project = host_named(host), launcher_for(program, kb), _checked(project)
    files = target.files(project)
    edits, notes = [], target.notes(project)
    for path in _settings_paths(files):
        before = read_bytes(path)
        settings = SettingsFile(path, before)
        if path == files.hooks:
            add_hooks(target, settings, launcher)
        if path == files.servers and not add_server(target, settings, launcher):
            notes.append(f"{path} has another MCP server named reflect, which was left alone. Rename it to get ours.")
        notes += file_problems(target, settings, has_hooks=path == files.hooks)
        if settings.content != before:
            original = _uninstalled(target, files, path, before)
            stripped = _stripped(target, files, SettingsFile(path, settings.content))
            receipt = receipt_for(path, load_receipt(path), original, stripped)
            edits.append(FileEdit(path, before, settings.content, receipt))
    if files.skills:
        path, after = skill_path(files.skills), signed(skill)
        if (before := read_bytes(path)) is not None and not is_untouched(before):
            notes.append(f"{path} was written or edited by someone else, and was left alone. Delete it to get ours.")
        elif before != after:
            edits.append(FileEdit(path, before, after, receipt_for(path, load_receipt(path), None, "")))
    if project and edits:
        notes.append("These files name paths on this machine, so keep them out of the project's commits.")
    if target.name == "codex" and project and target.files(None).hooks != files.hooks and is_wired(target, None):
        notes.append(DOUBLE_RUN)
    return Plan(target.name, tuple(edits), tuple(notes))


def plan_uninstall(host: str, *, project: Path | None, along_with: Sequence[str] = ()) -> Plan:
    """A shared skill goes only with the last host that reads it. `along_with` are the others that are going too."""
    target, project = host_named(host), _checked(project)
    files = target.files(project)
    edits, notes = [], []
    for path in _settings_paths(files):
        before = read_bytes(path)
        text, settings = _uninstalled(target, files, path, before), SettingsFile(path, before)
        if (after := None if text is None else settings.encoding.encode(text)) != before:
            edits.append(FileEdit(path, before, after))
        if target.name == "codex" and _moves_other_hooks(target, settings):
            notes.append("Your hooks that came after reflect's have moved up, so Codex will ask you to approve them.")
    if files.skills and (before := read_bytes(path := skill_path(files.skills))) is not None:
        sharing = [other for other in map(host_named, HOSTS) if other.files(project).skills == files.skills]
        if not is_untouched(before):
            notes.append(f"{path} was written or edited by someone else, and was left alone.")
        elif not any(is_wired(other, project) for other in sharing if other.name not in (target.name, *along_with)):
            edits.append(FileEdit(path, before, None))
    return Plan(target.name, tuple(edits), tuple(notes))


def _checked(project: Path | None) -> Path | None:
    if project and not project.is_dir():
        raise InvalidInput(f"the project {project} is not a folder")
    return project and project.absolute()


def _settings_paths(files: Files) -> list[Path]:
    return [path for path in dict.fromkeys((files.hooks, files.servers)) if path]


def is_wired(host: Host, project: Path | None) -> bool:
    """Whether the host has any hook of ours at this scope."""
    # One host's broken file must not stand in the way of work on another.
    with contextlib.suppress(ReflectError):
        path = host.files(project).hooks
        return bool(path and host.our_hooks(SettingsFile.read(path)))
    return False


def _stripped(host: Host, files: Files, settings: SettingsFile) -> str:
    if settings.path == files.hooks:
        remove_hooks(host, settings)
    if settings.path == files.servers:
        remove_server(host, settings)
    return settings.text


def _uninstalled(host: Host, files: Files, path: Path, content: bytes | None) -> str | None:
    """The file's text without us, or None if there should be no file."""
    if content is None:
        return None
    settings, receipt = SettingsFile(path, content), load_receipt(path)
    text = settings.text
    if (stripped := _stripped(host, files, settings)) == text:
        return text
    hollow = "".join(stripped.split()) in ("", "{}", json.dumps(host.header).replace(" ", ""))
    return None if hollow and not receipt.existed and not path.is_symlink() else receipt.restore(stripped)


def _moves_other_hooks(host: Host, settings: SettingsFile) -> bool:
    return any(
        settings.get("hooks", hook.event)[-1] is not settings.get(*hook.keys[:3]) for hook in host.our_hooks(settings)
    )
