"""The broken rules that wait for the person, and the one step that guards them."""

import os
from contextlib import suppress
from typing import Any

from reflect.errors import Conflict, InvalidInput, NotFound
from reflect.hosts.rule_files.dating import as_written
from reflect.hosts.rule_files.lines import plain_words
from reflect.hosts.rule_files.reading import read_rule_files
from reflect.model.note import digest
from reflect.reports.audit.audit import audit, project_root
from reflect.reports.audit.findings import Audit, AuditedRule
from reflect.reports.audit.ties import tie_guard, tied_patterns
from reflect.state.turn_log import open_turn_log
from reflect.store.json_state import read_record, write_json
from reflect.store.projects.identity import switched_off
from reflect.store.redaction.redact import redact
from reflect.workspace import Workspace
from reflect.workspace.transaction import Saved


def broken_rules(workspace: Workspace) -> list[dict[str, Any]]:
    """Those that have no guard and could have one, worst first, as `audit --json` has them. None outside a project.

    The last audit's are given, unless a rule file has changed or a session has been learned from since. Then it
    audits again, which takes some seconds and asks no judge.
    """
    if workspace.remote or not workspace.current_project or switched_off(workspace.cwd):
        return []
    kept = read_record(_path(workspace))
    if kept.get("stamp") != _stamp(workspace):
        kept = keep(workspace, audit(workspace, read_new=False))
    guarded = {plain_words(note.lesson) for note in tied_patterns(workspace)}
    return [row for row in kept["broken"] if plain_words(row["text"]) not in guarded]


def keep(workspace: Workspace, result: Audit) -> dict[str, Any]:
    """Leaves an audit's broken rules in the local state, for `broken_rules`."""
    worst = (rules[0] for rules in result.broken_together)
    written = {rule: as_written(rule.file, rule.rule) for rule in worst if rule.check and not rule.check.why_no_guard}
    rows = [{**rule.to_json(), "words": words} for rule, words in written.items() if redact(words) == words]
    kept = {"stamp": _stamp(workspace), "broken": rows}
    with suppress(OSError):
        write_json(_path(workspace), kept)
    return kept


def guard_rule(
    workspace: Workspace, name: str, action: str = "warn", *, text: str | None = None, dry_run: bool = False
) -> Saved:
    """Turns the rule at `FILE:LINE` into a guard, with the check that the audit shows for it."""
    rule = rule_named(audit(workspace), name)
    if text not in (None, rule.text):
        raise Conflict(f"{name} has another rule by now", "Nothing was changed. Look at the audit again.")
    return tie_guard(workspace, rule, action, dry_run=dry_run)


def rule_named(result: Audit, name: str) -> AuditedRule:
    """By its file, as the audit shows it, and any of its lines."""
    path, _, line = name.rpartition(":")
    if not (path and line.isascii() and line.isdigit()):
        raise InvalidInput(f"{name!r} names no rule", "Give its file and its line, as in CLAUDE.md:12.")
    paths = (path.removeprefix("./"), os.path.realpath(os.path.expanduser(path)))
    of_the_file = [rule for rule in result.rules if rule.file.shown in paths or str(rule.file.path) in paths]
    for rule in of_the_file:
        if rule.rule.line <= int(line) <= rule.rule.end_line:
            return rule
    if of_the_file:
        raise NotFound(f"there is no rule at {name}", "`reflect audit --json` lists every rule with its line.")
    known = ", ".join(file.shown for file in result.files) or "none"
    raise NotFound(f"{path} is no rule file that an agent loads here", f"The rule files are: {known}.")


def _path(workspace: Workspace) -> str:
    return str(workspace.store.state_folder / f"audit-{digest(workspace.project.root)}.json")


def _stamp(workspace: Workspace) -> str:
    files = read_rule_files(project_root(workspace)).files
    with open_turn_log(str(workspace.root)) as log:
        sessions = len(log.sessions(workspace.project.name))
    return digest(str(sessions), *(part for file in files for part in (file.shown, file.written)))
