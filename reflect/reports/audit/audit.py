"""The stages of an audit, in order. It writes no note and no rule file."""

from collections import Counter
from pathlib import Path

from reflect.errors import InvalidInput
from reflect.guard.shell.script import scripts_kept
from reflect.hosts.rule_files.dating import Dating
from reflect.hosts.rule_files.reading import read_rule_files
from reflect.learn.coverage.assessing import Assessor
from reflect.learn.coverage.kept import with_coverage
from reflect.learn.coverage.matching import RuleIndex
from reflect.llm import Llm
from reflect.reports.audit import contradictions, repeats
from reflect.reports.audit.checks import give_checks, needs_a_judge, question_for
from reflect.reports.audit.counting import count_breaks
from reflect.reports.audit.findings import Audit, AuditedRule
from reflect.reports.audit.gone import what_is_gone
from reflect.reports.audit.history import History
from reflect.reports.audit.ties import mark_guarded
from reflect.reports.audit.unloaded import unloaded
from reflect.reports.stats import outcomes
from reflect.reports.stats.outcomes import Lesson
from reflect.store.projects.identity import switched_off
from reflect.workspace import Workspace


def audit(workspace: Workspace, llm: Llm | None = None, *, read_new: bool = True) -> Audit:
    """Of the project that the workspace is in. `read_new` also reads the sessions that `learn` has not."""
    root = project_root(workspace)
    found, history = read_rule_files(root), History(workspace, read_new=read_new)
    rules = [AuditedRule(file, statement) for file in found.files for statement in file.statements]
    result = Audit(workspace.project.name, found.files, rules, len(history.sessions), problems=found.problems)
    dating, index, by_id = Dating(found.files), RuleIndex(found.files), {rule.id: rule for rule in rules}

    with scripts_kept():
        # With no sessions there is nothing that a judge's guard could be tried on.
        drafting = give_checks(workspace, rules, history, dating, llm if history.sessions else None)
        result.notices += count_breaks(rules, history, workspace.project.name)
    result.input_tokens, result.output_tokens = drafting.input_tokens, drafting.output_tokens
    result.judged = all(question_for(rule) in drafting.drafts for rule in rules if needs_a_judge(rule))
    result.notices += filter(None, [drafting.problem])

    lessons, typed = _lessons(workspace), repeats.typed_sentences(history)
    notes = with_coverage(workspace, [lesson.note for lesson in lessons])
    repeats.add_repeats(by_id, index, dating, typed, lessons)
    result.conflicts = contradictions.held_back(by_id, notes)
    held_back = {conflict.lesson for conflict in result.conflicts}
    result.missing = [each for each in repeats.missing(index, typed, lessons) if each.lesson not in held_back]

    for rule, reason in (
        *contradictions.overturned_by_lessons(by_id, Assessor(found.files, index, dating), notes),
        *contradictions.overturned_by_rules(by_id, index, dating),
        *what_is_gone(rules, root),
    ):
        rule.outdated.append(reason)
    result.unloaded = list(unloaded(found.files, Counter(history.hosts)))
    result.notices += mark_guarded(workspace, rules)
    return result


def project_root(workspace: Workspace) -> Path:
    if not workspace.current_project:
        raise InvalidInput(f"{workspace.cwd} is in no project", "Run this inside a repository.")
    if switched_off(workspace.cwd):
        raise InvalidInput("a .noreflect marker switches reflect off in this folder")
    return Path(workspace.project.root)


def _lessons(workspace: Workspace) -> list[Lesson]:
    """The patterns in force here, but for those that only hold a rule's guard."""
    found: dict[str, Lesson] = {}
    names = (None, *workspace.project.names)
    for source in workspace.sources():
        active = source.index.notes("pattern", status="active")
        patterns = [note for note in active if note.project in names and "rule" not in note.source]
        found |= {lesson.note.id: lesson for lesson in outcomes.lessons(source.index, patterns)}
    return list(found.values())
