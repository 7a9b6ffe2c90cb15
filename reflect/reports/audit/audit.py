"""The stages of an audit, in order. It writes no note and no rule file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reflect.errors import InvalidInput
from reflect.hosts.rule_files import places
from reflect.hosts.rule_files.dating import Dating
from reflect.hosts.rule_files.reading import RuleFile, read_rule_files
from reflect.learn.coverage.assessing import Assessor
from reflect.learn.coverage.kept import with_coverage
from reflect.learn.coverage.matching import RuleIndex
from reflect.llm import Llm
from reflect.reports.audit import contradictions, repeats
from reflect.reports.audit.checks import give_checks, needs_a_judge, question_for
from reflect.reports.audit.counting import count_breaks
from reflect.reports.audit.findings import Audit, AuditedRule, Evidence
from reflect.reports.audit.gone import what_is_gone
from reflect.reports.audit.history import History
from reflect.reports.audit.ties import mark_guarded
from reflect.reports.stats import outcomes
from reflect.reports.stats.outcomes import Lesson
from reflect.store.projects.identity import switched_off
from reflect.text.strings import count
from reflect.workspace import Workspace

_HOW_TO_LOAD = {
    ("claude-code", "AGENTS.md"): "Add the line `@AGENTS.md` to CLAUDE.md.",
    ("gemini", "AGENTS.md"): "Name it in the setting `context.fileName`.",
    ("codex", "CLAUDE.md"): "Move its rules to AGENTS.md, and import that with `@AGENTS.md`.",
}


def audit(workspace: Workspace, llm: Llm | None = None, *, read_new: bool = True) -> Audit:
    """Of the project that the workspace is in. `read_new` also reads the sessions that `learn` has not."""
    root = project_root(workspace)
    found, history = read_rule_files(root), History(workspace, read_new=read_new)
    rules = [AuditedRule(file, statement) for file in found.files for statement in file.statements]
    result = Audit(workspace.project.name, found.files, rules, len(history.sessions), problems=found.problems)
    dating, index, by_id = Dating(found.files), RuleIndex(found.files), {rule.id: rule for rule in rules}

    # With no sessions there is nothing that a judge's guard could be tried on.
    drafting = give_checks(workspace, rules, history, llm if history.sessions else None)
    result.input_tokens, result.output_tokens = drafting.input_tokens, drafting.output_tokens
    result.judged = all(question_for(rule) in drafting.drafts for rule in rules if needs_a_judge(rule))
    result.notices += filter(None, [drafting.problem])
    for rule in (rule for rule in rules if rule.check):
        _date(rule, dating)
    result.notices += count_breaks(rules, history, workspace.project.name)

    lessons, typed = _lessons(workspace), repeats.typed_sentences(history)
    said: dict[str, list[Evidence]] = {}
    for place, evidence in repeats.said_again(index, typed, lessons):
        said.setdefault(place.id, []).append(evidence)
    for name, evidences in said.items():
        by_id[name].repeats = repeats.since_it_was_written(_date(by_id[name], dating), evidences)
    result.missing = repeats.missing(index, typed, lessons)

    notes = with_coverage(workspace, [lesson.note for lesson in lessons])
    result.conflicts = contradictions.held_back(by_id, notes)
    result.missing = [each for each in result.missing if all(each.lesson != one.lesson for one in result.conflicts)]
    for rule, reason in (
        *contradictions.overturned_by_lessons(by_id, Assessor(found.files), notes),
        *contradictions.overturned_by_rules(by_id, index, dating),
        *what_is_gone(rules, root),
    ):
        rule.outdated.append(reason)
    result.unloaded = list(_unloaded(found.files, Counter(history.hosts)))
    result.notices += mark_guarded(workspace, rules)
    return result


def project_root(workspace: Workspace) -> Path:
    if not workspace.current_project:
        raise InvalidInput(f"{workspace.cwd} is in no project", "Run this inside a repository.")
    if switched_off(workspace.cwd):
        raise InvalidInput("a .noreflect marker switches reflect off in this folder")
    return Path(workspace.project.root)


def _date(rule: AuditedRule, dating: Dating) -> AuditedRule:
    rule.since = rule.since or dating.written(rule.file, rule.rule, rule.meaning.governor)
    return rule


def _lessons(workspace: Workspace) -> list[Lesson]:
    """The patterns in force here, but for those that only hold a rule's guard."""
    found: dict[str, Lesson] = {}
    names = (None, *workspace.project.names)
    for source in workspace.sources():
        active = source.index.notes("pattern", status="active")
        patterns = [note for note in active if note.project in names and "rule" not in note.source]
        found |= {lesson.note.id: lesson for lesson in outcomes.lessons(source.index, patterns)}
    return list(found.values())


def _unloaded(files: Sequence[RuleFile], sessions: Mapping[str, int]) -> Iterator[str]:
    """A copy of what the host does load, or a file that is another host's by its name, is no finding."""
    for host in (host for host in sessions if host in places.HOSTS):
        loaded = {rule.words for file in files if host in file.hosts for rule in file.statements}
        for file in (file for file in files if not file.is_users and (file.is_a_chapter or not file.folder)):
            unseen = [rule for rule in file.statements if rule.words not in loaded]
            advice = _HOW_TO_LOAD.get((host, file.path.name), "").replace("AGENTS.md`", f"{file.shown}`", host != "codex")
            is_the_only_one = not any(host in other.hosts and not other.is_users for other in files)
            if host not in file.hosts and 2 * len(unseen) > len(file.statements) and advice:
                if host == "claude-code" or is_the_only_one:
                    yield f"{host}, which ran {count(sessions[host], 'session')}, does not load {file.shown}. {advice}"
            elif host == "codex" and file.codex_reads is not None:
                yield f"codex stops reading {file.shown} after line {file.codex_reads}. Shorten it."
