"""Guards that are tied to a line of a rule file: they hold only while the file still has its words."""

from collections.abc import Mapping, Sequence

from reflect.errors import InvalidInput
from reflect.hosts.rule_files.dating import as_written
from reflect.hosts.rule_files.lines import plain_words, still_says
from reflect.index.index import Index
from reflect.learn.memories import add_note
from reflect.model.guard import LADDER, Guard
from reflect.model.note import Note
from reflect.reports.audit.findings import AuditedRule
from reflect.store.change import Change
from reflect.store.redaction.redact import redact
from reflect.text.strings import one_line
from reflect.workspace import Workspace
from reflect.workspace.transaction import Saved

_TITLE_CHARS = 200


def tie_guard(workspace: Workspace, rule: AuditedRule, action: str, *, dry_run: bool) -> Saved:
    """Makes an accepted pattern of the rule, or changes the action of the one that it has."""
    workspace.require_person("turn a rule into a guard")
    guard, words = _guard_of(rule, action), as_written(rule.file, rule.rule)
    if redact(words) != words:
        raise InvalidInput(f"{rule.id} seems to hold a secret, which no note may keep", "Take it out of the rule.")
    with workspace.transaction(f"Guard: {one_line(rule.text, 60)}", dry_run=dry_run) as change:
        if rule.guard_id and (known := change.index.by_id([rule.guard_id]).get(rule.guard_id)):
            note = change.set_fields(known, {"guard.action": action})
            change.record("edit", note.id, [note.hash], fields=["guard"])
        else:
            source = {"file": rule.file.shown, "line": rule.rule.line, "rule": words}
            note = add_tied_pattern(change.index, change, rule.text, workspace.project.name, source, guard)
        change.reasons.append(f"It holds for as long as {rule.file.shown} has this rule.")
    return change.saved(note)[0]


def add_tied_pattern(
    index: Index, change: Change, text: str, project: str, source: Mapping[str, object], guard: Guard
) -> Note:
    """`source` has the rule's `file` and `line`, and its words as `rule`."""
    fields = {"project": project, "source": dict(source), "guard": guard.to_fields()}
    note = add_note(index, change, "pattern", f"# {text}" if len(text) <= _TITLE_CHARS else text, fields)
    change.record("edit", note.id, [note.hash], fields=["guard"])
    return note


def mark_guarded(workspace: Workspace, rules: Sequence[AuditedRule]) -> list[str]:
    """Gives each rule the id of its guard. Returns a notice for each guard that has lost its rule."""
    by_words = {(rule.file.shown, plain_words(as_written(rule.file, rule.rule))): rule for rule in rules}
    notices = []
    for note in tied_patterns(workspace):
        file, words = str(note.source.get("file")), str(note.source["rule"])
        if rule := by_words.get((file, plain_words(words))):
            rule.guard_id = note.id
        elif not still_says(workspace.project.root, file, words):
            notices.append(f"the guard {note.id} is off, since {file} no longer says: {one_line(words, 80)}")
    return notices


def tied_patterns(workspace: Workspace) -> list[Note]:
    """This project's."""
    patterns = workspace.readable().notes("pattern", status="active")
    return [
        note for note in patterns if "rule" in note.source and note.guard and note.project in workspace.project.names
    ]


def _guard_of(rule: AuditedRule, action: str) -> Guard:
    if not rule.check:
        raise InvalidInput(
            f"{rule.id} has no check: it is advice", "A judge may find one: `reflect audit --judge auto`."
        )
    if reason := rule.check.why_no_guard:
        raise InvalidInput(f"{rule.id} can be counted, but makes no guard: {reason}")
    for step in LADDER:
        if step == action:
            return rule.check.guard._replace(action=step)
    raise InvalidInput(f"the action is {action!r}; it must be watch, warn or block")
