"""Gives each rule that can be checked its guard and its date. The guard is a judge's, or that of its plain wording."""

import re
from collections.abc import Sequence
from functools import partial

from reflect.guard.checking import check_guard
from reflect.guard.draft.by_judge import Drafting, JudgeDrafts
from reflect.guard.draft.inventory import Inventory
from reflect.guard.paths import matching
from reflect.hosts.rule_files.dating import Dating
from reflect.hosts.rule_files.reading import RuleFile
from reflect.llm import Llm
from reflect.model.guard import Guard
from reflect.reports.audit.findings import AuditedRule, Check
from reflect.reports.audit.history import History
from reflect.reports.audit.wording import gives_the_same_check, guard_for, with_other_ways
from reflect.store.redaction.redact import redact
from reflect.text.strings import one_line
from reflect.workspace import Workspace

FOR_AN_AUDIT = """

These rules are the lines of the project's rule files, in order, each after its heading and lead-in in brackets. Your \
guards are replayed over past sessions, and the person is told how often each line was broken, so a false match is a \
false accusation. That overrides the above:
- Give a guard only for a line that, with its heading and its neighbours, gives an order, and only if nearly every \
match would be a breach. Give none for a description, an example, a list of available commands or a preference, nor \
if the order has a condition or an exception that the guard cannot express. If two lines give one order, both get it.
- Keep it to the files that the order is about. except (a glob, or for a command a longer command) lets through what \
the order allows, such as tests or the helper that wraps a banned call. A content regex must match code, not prose.
- A step that must come before the first edit: path: *.rs, with unless-ran or unless-used.
- Files that the main agent must leave to a sub-agent: path. Only its own edits are counted.
- Tools that must run in the virtual environment: command: pytest, instead: .venv/bin/pytest. Name no interpreter.
- Checks that git's own hooks run do not show in a session.
Leave `paths` and `commands` empty."""
_DELEGATES = re.compile(r"(?i)\b(?:delegat\w+|orchestrator|main (?:agent|claude|thread|session))\b")
_CONTEXT_CHARS = 70
_ALL_BUT_THE_CONTEXT = 380


def give_checks(
    workspace: Workspace, rules: Sequence[AuditedRule], history: History, dating: Dating, llm: Llm | None
) -> Drafting:
    """A judge's kept answers are used also where none is asked now. Its "no guard" outweighs the wording's guess."""
    questions = {rule: question_for(rule) for rule in rules if needs_a_judge(rule)}
    drafts = JudgeDrafts(str(workspace.root), workspace.project.name, FOR_AN_AUDIT)
    if llm:
        workspace.index.progress("The judge is reading the rules", 0, len(questions))
        cap = workspace.store.settings.judge.max_tokens
        drafting = drafts.draft(llm, list(questions.values()), lambda: history.inventory, cap, again=True)
    else:
        drafting = Drafting(drafts.kept(list(questions.values())))
    for rule in rules:
        judged = drafting.drafts.get(questions.get(rule, ""))
        plain = guard_for(rule.rule, history.inventory)
        guard = judged.guard if judged else plain
        guard = guard and with_other_ways(guard, history.inventory)
        if guard := guard and within_scope(guard, rule.file, history.inventory):
            delegates = bool(guard.paths and _DELEGATES.search(question_for(rule)))
            rule.check = Check(guard, "judge" if judged else "wording", delegates)
            says_the_same = plain and partial(gives_the_same_check, guard=plain, inventory=history.inventory)
            rule.since = dating.written(rule.file, rule.rule, says_the_same)
    return drafting


def needs_a_judge(rule: AuditedRule) -> bool:
    """Any sentence may be an order, in whatever language. Tables and lists of commands are mostly reference."""
    return rule.rule.kind in ("prose", "heading") or rule.is_a_rule


def question_for(rule: AuditedRule) -> str:
    """The answer is kept by this text, so it holds nothing that changes when another line does."""
    above = [one_line(each, _CONTEXT_CHARS) for each in (*rule.rule.headings[-1:], *rule.rule.labels[-1:])]
    words = rule.rule.words.replace("**", "")
    if len(words) > _ALL_BUT_THE_CONTEXT:  # The order often comes last, after its reasons.
        words = f"{one_line(words, _ALL_BUT_THE_CONTEXT // 2)} {words[-_ALL_BUT_THE_CONTEXT // 2 :].partition(' ')[2]}"
    return redact(f"[{' > '.join(above).replace('**', '')}] {words}" if above else words)


def within_scope(guard: Guard, file: RuleFile, inventory: Inventory) -> Guard | None:
    """A rule for some files is checked only where the agent changed such a file."""
    if not (scope := file.scope):
        return guard
    if guard.paths or guard.content:
        narrowed = guard._replace(paths=_narrowed(guard.paths, scope, file.folder, inventory))
    else:
        narrowed = guard._replace(changed=_narrowed(guard.changed, scope, file.folder, inventory))
    narrowed = narrowed._replace(catches=(), allows=())
    is_empty = not (narrowed.paths or narrowed.changed)
    return None if is_empty or check_guard(narrowed) else narrowed


def _narrowed(globs: Sequence[str], scope: Sequence[str], folder: str, inventory: Inventory) -> tuple[str, ...]:
    narrowed: list[str] = [] if globs else list(scope)
    for glob in globs:
        if "/" in glob.rstrip("/"):  # It names a place: from the rule file's folder, or else from the top.
            is_from_the_top = not folder or glob.startswith(f"{folder}/")
            below = f"{folder}/{glob.lstrip('/')}"
            only_at_the_top = matching([glob], inventory.files) and not matching([below], inventory.files)
            narrowed.append(glob if is_from_the_top or only_at_the_top else below)
        else:
            narrowed += [f"{part}/{glob}" for part in scope if part.endswith("**")]
            narrowed += [part for part in scope if not part.endswith("**") and _may_overlap(part, glob, inventory)]
    return tuple(dict.fromkeys(narrowed))


def _may_overlap(scope: str, glob: str, inventory: Inventory) -> bool:
    """All known files of the scope are such files."""
    known = matching([scope], inventory.files)
    return glob.startswith("*") and matching([glob], known) == known
