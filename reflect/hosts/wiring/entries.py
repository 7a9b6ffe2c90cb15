"""Our entries in a host's settings: adding them beside the person's own, and removing nothing else."""

from reflect.hosts.wiring.command import Launcher, server_program
from reflect.hosts.wiring.host import Hook, Host
from reflect.hosts.wiring.settings_file import SettingsFile

SERVER = "reflect"


def add_hooks(host: Host, settings: SettingsFile, launcher: Launcher) -> None:
    """Leaves exactly one hook of ours on each event that we need. New ones go last."""
    for key, value in host.header.items():
        if key not in settings.data:
            settings.put((key,), value)
    while surplus := _surplus(host, settings):
        _remove_hook(settings, surplus)
    for outdated in filter(host.is_outdated, host.our_hooks(settings)):
        _widen(settings, outdated)
    present = {hook.event: hook for hook in host.our_hooks(settings)}
    for event, matcher in host.events.items():
        handler = host.handler(event, launcher)
        if hook := present.get(event):
            # In place, and only the command: a time-out or matcher that the person changed stays.
            settings.put(hook.keys, hook.handler | {host.command_key: handler[host.command_key]})
            continue
        entry = ({"matcher": matcher} if matcher else {}) | ({"hooks": [handler]} if host.grouped else handler)
        others = settings.get("hooks", event)
        settings.put(("hooks", event, len(others) if isinstance(others, list) else 0), entry)


def remove_hooks(host: Host, settings: SettingsFile) -> None:
    for hook in reversed(host.our_hooks(settings)):
        _remove_hook(settings, hook)


def add_server(host: Host, settings: SettingsFile, launcher: Launcher) -> bool:
    """False when another program has the name."""
    present = settings.get(host.servers_key, SERVER)
    if present is not None and not server_program(present):
        return False
    settings.put((host.servers_key, SERVER), {**host.server_fields, **(present or {}), **launcher.server()})
    return True


def remove_server(host: Host, settings: SettingsFile) -> None:
    """Leaves another program of the same name alone."""
    if server_program(settings.get(host.servers_key, SERVER)):
        settings.remove((host.servers_key, SERVER))


def _surplus(host: Host, settings: SettingsFile) -> Hook | None:
    """A hook of ours that repeats another, or is on an event that we do not need."""
    wanted = set(host.events)
    for hook in host.our_hooks(settings):
        if hook.event not in wanted:
            return hook
        wanted.remove(hook.event)
    return None


def _widen(settings: SettingsFile, hook: Hook) -> None:
    """To every tool. A matcher that the person's own hooks share stays, and ours is added again after it."""
    if _shares_group(settings, hook):
        settings.remove(hook.keys)
    else:
        settings.remove((*hook.keys[:3], "matcher"))


def _remove_hook(settings: SettingsFile, hook: Hook) -> None:
    settings.remove(hook.keys if _shares_group(settings, hook) else hook.keys[:3])


def _shares_group(settings: SettingsFile, hook: Hook) -> bool:
    group = hook.keys[:3]
    return group != hook.keys and len(settings.get(*group, "hooks")) > 1
