"""Questions whose right answers are known: from a file, or from logged queries and what was then used."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from reflect.errors import InvalidInput
from reflect.state.activity import KEPT_TRACES, Activity
from reflect.text.decoding import decode

KINDS = ("time", "entity", "other")
USES = ("used", "watched", "warned", "blocked")
"""Being recalled or injected is not among them: that would grade the ranking by itself."""
_SOON = timedelta(minutes=30)
_EXAMPLE = 'Write one a line, like {"text": "Which database does staging use?", "evidence": ["m-staging-3f9a"]}.'


@dataclass(frozen=True)
class Question:
    text: str
    evidence: tuple[str, ...]
    """The notes that answer it."""
    kind: str | None = None
    """One of `KINDS`. If it is not given, it goes by how recall reads the question."""
    projects: tuple[str, ...] | None = None
    where: str = ""


def read_questions(path: Path) -> list[Question]:
    """JSONL, or one list in JSON or YAML."""
    try:
        text = decode(path.read_bytes())[0]
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from error
    if not (questions := [_question(row, where) for where, row in _rows(path, text)]):
        raise InvalidInput(f"{path} holds no questions", _EXAMPLE)
    return questions


def _rows(path: Path, text: str) -> Iterator[tuple[str, object]]:
    if path.suffix.lower() in (".yaml", ".yml"):
        import yaml

        try:
            rows = yaml.load(text, yaml.BaseLoader) or []  # Every value stays text: `no` and `1.10` too.
        except yaml.YAMLError as error:
            raise InvalidInput(f"{path} is not valid YAML: {error}") from error
    elif text.lstrip().startswith("["):
        rows = _parsed(text, path, 0)
    else:
        for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n")):
            if line.strip():
                yield f"{path}:{number + 1}", _parsed(line, path, number)
        return
    if not isinstance(rows, list):
        raise InvalidInput(f"{path} is not a list of questions")
    yield from ((f"{path}, question {number}", row) for number, row in enumerate(rows, start=1))


def _parsed(text: str, path: Path, lines_before: int) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"{path}:{lines_before + error.lineno}: not valid JSON: {error.msg}", _EXAMPLE) from error


def _question(row: object, where: str) -> Question:
    if not isinstance(row, dict) or not isinstance(text := row.get("text"), str) or not text.strip():
        raise InvalidInput(f"{where}: the question has no `text`", _EXAMPLE)
    named = row["evidence"] if isinstance(row.get("evidence"), list) else [row.get("evidence")]
    if not named or not all(type(name) in (str, int) and str(name).strip() for name in named):
        raise InvalidInput(f"{where}: `evidence` must name the notes that answer the question", _EXAMPLE)
    if (kind := str(row.get("kind") or "").strip().lower()) and kind not in KINDS:
        raise InvalidInput(f"{where}: `kind` is {kind!r}; it must be one of {', '.join(KINDS)}")
    projects = (str(row["project"]).strip(),) if row.get("project") else None
    return Question(text.strip(), tuple(str(name).strip() for name in named), kind or None, projects, where)


def logged_questions(activity: Activity) -> list[Question]:
    """Each use goes to the query that it names, or else to the last one of its session, if that was recent."""
    traces = [trace for trace in reversed(activity.traces(KEPT_TRACES)) if trace.get("query", "").strip()]
    traces.sort(key=lambda trace: trace["at"])
    times, by_id = [datetime.fromisoformat(trace["at"]) for trace in traces], {trace["id"]: trace for trace in traces}
    used: dict[tuple[str, tuple[str, ...]], dict[str, None]] = {}
    for event in activity.events(USES):
        if event.trace or not event.at:
            trace = by_id.get(event.trace)
        else:
            recent = traces[bisect_right(times, event.at - _SOON) : bisect_right(times, event.at)]
            ours = (each for each in reversed(recent) if each.get("injected", {}).get("session", "") == event.session)
            trace = next(ours, None)
        if trace:
            used.setdefault((trace["query"], tuple(trace["scope"].get("projects", ()))), {})[event.note] = None
    return [Question(text, tuple(notes), projects=projects or None) for (text, projects), notes in used.items()]
