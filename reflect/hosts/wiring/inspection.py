"""How a host is wired right now, for `doctor`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from reflect.errors import ReflectError
from reflect.hosts.wiring.command import server_program
from reflect.hosts.wiring.entries import SERVER
from reflect.hosts.wiring.formats import json_text
from reflect.hosts.wiring.host import Approval, Hook, Host
from reflect.hosts.wiring.registry import host_named
from reflect.hosts.wiring.settings_file import SettingsFile
from reflect.hosts.wiring.skill import skill_path

DOUBLE_RUN = "Codex has the hooks both for your user and in this project, and runs each twice. Uninstall one of them."


@dataclass(frozen=True)
class Wiring:
    """What of ours one host has, and whether it can work."""

    host: str
    scopes: tuple[str, ...]
    """Where our hooks are: `user`, `project`, both or neither."""
    approved: Approval
    mcp: bool
    skill: bool
    problems: tuple[str, ...]
    """Sentences for the person, about everything but the approval."""


def inspect(host: str, project: Path | None) -> Wiring:
    """Looks at the user's settings and the project's. A file that cannot be read is a problem, not an error."""
    target, project = host_named(host), project and project.absolute()
    places = {"user": target.files(None)}
    if project and target.files(project).hooks != places["user"].hooks:
        places["project"] = target.files(project)
    hooks: dict[str, list[Hook]] = {}
    servers, problems = [], []
    for scope, files in places.items():
        for path in filter(None, dict.fromkeys((files.hooks, files.servers))):
            try:
                settings = SettingsFile.read(path)
            except ReflectError as error:
                problems.append(str(error))
                continue
            found = target.our_hooks(settings) if path == files.hooks else []
            if found:
                hooks[scope] = found
                problems += _what_install_would_add(target, found, path)
            if server := server_program(settings.get(target.servers_key, SERVER)):
                servers.append(server)
            if found or server:
                problems += file_problems(target, settings, has_hooks=bool(found))
    every_hook = [hook for found in hooks.values() for hook in found]
    programs = [hook.program for hook in every_hook] + servers
    gone = sorted({program[0] for program in programs if not shutil.which(program[0])})
    problems += [f"{program} is gone or cannot be run. Run `reflect install` again." for program in gone]
    if target.name == "codex" and len(hooks) == 2:
        problems.append(DOUBLE_RUN)
    approved: Approval = "unknown"
    try:
        approved = target.approval(every_hook, project) if every_hook else approved
    except ReflectError as error:
        problems.append(str(error))
    return Wiring(
        target.name,
        scopes=tuple(hooks),
        approved=approved,
        mcp=bool(servers),
        skill=any(files.skills and skill_path(files.skills).is_file() for files in places.values()),
        problems=tuple(dict.fromkeys(problems)),
    )


def misses_tools(host: str, project: str) -> bool:
    """Whether our hooks before a tool call are all limited to some tools, so that the use of others goes unseen."""
    target = host_named(host)
    paths = filter(None, (target.files(None).hooks, target.files(Path(project)).hooks))
    hooks = [hook for path in paths for hook in target.our_hooks(SettingsFile.read(path))]
    matchers = [hook.matcher for hook in hooks if hook.event in target.outdated_matchers]
    return bool(matchers) and not {None, "", "*", ".*"}.intersection(matchers)


def _what_install_would_add(host: Host, hooks: list[Hook], path: Path) -> list[str]:
    lacks = []
    if missing := [event for event in host.events if event not in {hook.event for hook in hooks}]:
        lacks.append(f"has no hook for {', '.join(missing)}")
    lacks += [f"has its {hook.event} hook for some tools only" for hook in hooks if host.is_outdated(hook)]
    return [f"{path} {lack}. Run `reflect install` again." for lack in lacks]


def file_problems(host: Host, settings: SettingsFile, *, has_hooks: bool) -> list[str]:
    """What in a file that we can read keeps the host itself from using it."""
    reasons = host.obstacles(settings) if has_hooks else []
    if settings.path.suffix == ".json":
        found = json_text.departures(settings.text)
        if settings.encoding.mark:
            found.append(json_text.BYTE_ORDER_MARK)
        reasons += [f"{host.name} ignores a file with {each}" for each in found if each not in host.tolerates]
    return [f"{settings.path} has no effect for now: {reason}." for reason in reasons]
