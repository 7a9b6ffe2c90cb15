"""`install` and `uninstall` for several hosts at once."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflect.errors import NotFound, ReflectError
from reflect.hosts.wiring.command import launcher_for
from reflect.hosts.wiring.install import is_wired, plan_install, plan_uninstall
from reflect.hosts.wiring.plan import Plan
from reflect.hosts.wiring.registry import HOSTS, found_hosts, host_named
from reflect.store.resources import fill


@dataclass(frozen=True)
class Outcome:
    """What came of one host. Another's broken settings do not stand in its way."""

    host: str
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    diff: str = ""
    """Only for a dry run."""
    error: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "files": [*self.files], "notes": [*self.notes]}


def own_program() -> list[str]:
    """This installation's own command, and not whichever `reflect` is first on the path."""
    script = Path(sys.executable).with_name("reflect.exe" if os.name == "nt" else "reflect")
    # -P: a project's own folder named `reflect` must not be imported in place of this package.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "reflect"]


def install(hosts: Sequence[str], *, project: Path | None, kb: Path | None, dry_run: bool = False) -> list[Outcome]:
    """With no host named, those that are found on this machine."""
    if not (hosts := hosts or found_hosts()):
        raise NotFound("no agent host was found on this machine", f"Name one of {', '.join(HOSTS)}.")
    launcher = launcher_for(program := own_program(), kb)
    skill = fill("reflect-skill.md", reflect=shlex.join([*launcher.program, *launcher.store]))

    def plan(host: str) -> Plan:
        return plan_install(host, program=program, project=project, kb=kb, skill=skill)

    return list(_carry_out(hosts, plan, dry_run))


def uninstall(hosts: Sequence[str], *, project: Path | None, dry_run: bool = False) -> list[Outcome]:
    """With no host named, every one that has something of ours."""
    names = [host_named(host).name for host in hosts or HOSTS]
    # A shared skill is reported under the first host that reads it, which should be one that was installed.
    names.sort(key=lambda name: not is_wired(host_named(name), project))
    outcomes = _carry_out(names, lambda host: plan_uninstall(host, project=project, along_with=names), dry_run)
    return [outcome for outcome in outcomes if hosts or outcome.files or outcome.error]


def _carry_out(hosts: Sequence[str], plan: Callable[[str], Plan], dry_run: bool) -> Iterator[Outcome]:
    seen: set[Path] = set()
    for host in dict.fromkeys(host_named(host).name for host in hosts):
        try:
            planned = plan(host)
            # Hosts share a skill's file, which a dry run would otherwise show once for each.
            planned = Plan(host, tuple(edit for edit in planned.edits if edit.path not in seen), planned.notes)
            if not dry_run:
                planned.apply()
        except ReflectError as error:
            yield Outcome(host, error=error.explain())
            continue
        seen.update(edit.path for edit in planned.edits)
        files = tuple(str(edit.path) for edit in planned.edits)
        yield Outcome(host, files, planned.notes, planned.diff() if dry_run else "")
