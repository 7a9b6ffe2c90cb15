"""Our entries in a host's settings: adding them beside the person's own, and removing nothing else."""

from reflect.hosts.wiring.command import Launcher, server_program
from reflect.hosts.wiring.document import Document
from reflect.hosts.wiring.host import Hook, Host

SERVER = "reflect"


def add_hooks(host: Host, document: Document, launcher: Launcher) -> None:
    for key, value in host.header.items():
        if key not in document.data:
            document.put((key,), value)
    while surplus := _surplus(host, document):
        _remove_hook(document, surplus)
    present = {hook.event: hook for hook in host.our_hooks(document)}
    for event, matcher in host.events.items():
        handler = host.handler(event, launcher)
        if hook := present.get(event):
            # In place, and only the command: a time-out or matcher that the person changed stays.
            document.put(hook.keys, hook.handler | {host.command_key: handler[host.command_key]})
            continue
        entry = ({"matcher": matcher} if matcher else {}) | ({"hooks": [handler]} if host.grouped else handler)
        others = document.get("hooks", event)
        document.put(("hooks", event, len(others) if isinstance(others, list) else 0), entry)


def remove_hooks(host: Host, document: Document) -> None:
    for hook in reversed(host.our_hooks(document)):
        _remove_hook(document, hook)


def add_server(host: Host, document: Document, launcher: Launcher) -> bool:
    """False when another program has the name."""
    present = document.get(host.servers_key, SERVER)
    if present is not None and not server_program(present):
        return False
    document.put((host.servers_key, SERVER), {**host.server_fields, **(present or {}), **launcher.server()})
    return True


def remove_server(host: Host, document: Document) -> None:
    if server_program(document.get(host.servers_key, SERVER)):
        document.remove((host.servers_key, SERVER))


def _surplus(host: Host, document: Document) -> Hook | None:
    """A hook of ours that repeats another, or is on an event that we do not need."""
    wanted = set(host.events)
    for hook in host.our_hooks(document):
        if hook.event not in wanted:
            return hook
        wanted.remove(hook.event)
    return None


def _remove_hook(document: Document, hook: Hook) -> None:
    group = hook.keys[:3]
    alone_in_group = group != hook.keys and len(document.get(*group, "hooks")) == 1
    document.remove(group if alone_in_group else hook.keys)
