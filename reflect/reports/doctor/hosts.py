"""For `doctor`: whether each host's hooks are installed, approved and firing, and what they swallowed."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from reflect.hosts import health
from reflect.hosts.wiring import HOSTS, Wiring, found_hosts, inspect
from reflect.hosts.wiring.operations import own_program
from reflect.hosts.wiring.registry import host_named
from reflect.reports.doctor.finding import Finding
from reflect.store import home, kb_folders
from reflect.store.projects.identity import Project, switched_off
from reflect.store.redaction.redact import redact

_FAULT_DAYS = 7
_FAULTS_SHOWN = 5


def findings(root: str, project: Project | None) -> Iterator[Finding]:
    """Each host's wiring first, then the hooks' own faults, then other programs named `reflect`."""
    folder = Path(project.root) if project and os.path.isdir(project.root) else None
    found = found_hosts()
    if folder and switched_off(str(folder)):
        yield Finding("hooks", "info", f"a .noreflect marker switches them off in {folder}")
    for host in HOSTS:
        wiring = inspect(host, folder)
        if wiring.scopes:
            yield from _installed(wiring, folder)
        elif host in found or health.last_fired(host):
            yield Finding(host, "info", f"hooks not installed{_last(host)}", f"Run `reflect install {host}`.")
        yield from (Finding(host, "warning", problem) for problem in wiring.problems)
    if not found:
        yield Finding("hosts", "info", "no agent host was found")
    yield from _unwritable(root)
    yield from _faults()
    yield from _other_programs()


def _installed(wiring: Wiring, folder: Path | None) -> Iterator[Finding]:
    host, last = wiring.host, _last(wiring.host)
    approval = {"yes": ", approved", "no": ", not approved", "unknown": ""}[wiring.approved]
    message = f"hooks installed ({' and '.join(wiring.scopes)}){approval}{last or ', never fired'}"
    if wiring.approved == "no":
        notes = host_named(host).notes(folder if "project" in wiring.scopes else None)
        yield Finding(host, "warning", message, " ".join(notes))
    elif last:
        yield Finding(host, "ok", message)
    else:
        yield Finding(host, "info", message, "Start a new session.")
    files = [host_named(host).files(folder if scope == "project" else None) for scope in wiring.scopes]
    missing = []
    if not wiring.mcp and any(each.servers for each in files):
        missing.append("the MCP server")
    if not wiring.skill and any(each.skills for each in files):
        missing.append("the /reflect skill")
    if missing:
        yield Finding(host, "warning", f"it lacks {' and '.join(missing)}", f"Run `reflect install {host}`.")


def _last(host: str) -> str:
    fired = health.last_fired(host)
    return f", last fired {_moment(max(fired.values()))}" if fired else ""


def _unwritable(root: str) -> Iterator[Finding]:
    """A hook that cannot write has no way to record that it could not."""
    for wanted in (health.folder(), kb_folders.state_folder(root), kb_folders.cache_folder(root)):
        nearest = next(filter(os.path.lexists, home.ancestors(wanted)))
        if not os.path.isdir(nearest) or not os.access(nearest, os.W_OK | os.X_OK):
            remedy = "Make it a folder that you can write to, or set REFLECT_HOME to one."
            yield Finding("hooks", "error", f"they cannot write to {nearest}", remedy)
            return


def _faults() -> Iterator[Finding]:
    repeats = defaultdict(list)
    for fault in health.faults(time.time() - _FAULT_DAYS * 86400):
        repeats[fault.host, fault.event, fault.message].append(fault)
    latest = sorted(((same[-1], len(same)) for same in repeats.values()), reverse=True)
    for fault, times in latest[:_FAULTS_SHOWN]:
        often = f"{times} times, last " if times > 1 else ""
        where = f"{fault.host} {fault.event}".strip()
        yield Finding("hooks", "warning", f"{where}: {redact(fault.message)} ({often}{_moment(fault.at)})")
    if len(latest) > _FAULTS_SHOWN:
        yield Finding("hooks", "warning", f"{len(latest) - _FAULTS_SHOWN} more are in {health.folder()}")


def _other_programs() -> Iterator[Finding]:
    own, folders = own_program(), os.environ.get("PATH", "").split(os.pathsep)
    programs = dict.fromkeys(filter(None, (shutil.which("reflect", path=folder) for folder in folders if folder)))
    seen = {os.path.realpath(own[0])}
    for place, program in enumerate(programs):
        if os.path.realpath(program) not in seen:
            seen.add(os.path.realpath(program))
            remedy = f"Hooks are not affected. To be sure of this one, run `{' '.join(own)}`."
            order = "what `reflect` runs" if place == 0 else "further along the path"
            message = f"another program named reflect, {program}, is {order}"
            yield Finding("path", "info" if place else "warning", message, remedy)


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
