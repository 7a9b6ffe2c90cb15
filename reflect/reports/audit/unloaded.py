"""Finds the rule files that the agent in use never sees."""

from collections.abc import Iterator, Mapping, Sequence

from reflect.hosts.rule_files.reading import RuleFile
from reflect.text.strings import count

_HOW_TO_LOAD = {
    ("claude-code", "AGENTS.md"): "Add the line `@{path}` to CLAUDE.md.",
    ("gemini", "AGENTS.md"): "Name it in the setting `context.fileName`.",
    ("codex", "CLAUDE.md"): "Name it in the setting `project_doc_fallback_filenames`.",
}


def unloaded(files: Sequence[RuleFile], sessions: Mapping[str, int]) -> Iterator[str]:
    """A sentence for each. `sessions` has the number that each host ran."""
    for_all_work = [file for file in files if not file.is_users and not file.scope]
    for host, number in sessions.items():
        for file in for_all_work:
            advice = _HOW_TO_LOAD.get((host, file.path.name))
            if advice and _is_missed(file, host, for_all_work):
                ran = count(number, "session")
                yield f"{host}, which ran {ran}, does not load {file.shown}. {advice.format(path=file.shown)}"
            elif host == "codex" and file.codex_reads is not None:
                yield f"codex stops reading {file.shown} after line {file.codex_reads}. Shorten the file."


def _is_missed(file: RuleFile, host: str, files: Sequence[RuleFile]) -> bool:
    """A host that has a file of its own misses another only if that points to it. People keep one for each host."""
    own = [other for other in files if host in other.hosts]
    if host in file.hosts or not file.statements:
        return False
    known = {rule.words for other in own for rule in other.statements}
    is_a_copy = 2 * sum(rule.words in known for rule in file.statements) >= len(file.statements)
    return not own or (not is_a_copy and any(file.shown in other.text for other in own))
