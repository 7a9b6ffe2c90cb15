"""Three related patterns, or one proved three times, become a skill in the Agent Skills format."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count

from reflect.index.terms import STOP_WORDS, terms
from reflect.learn.lessons.lessons import Lessons, chronological
from reflect.learn.likeness import related
from reflect.model.dates import format_time
from reflect.model.note import Note
from reflect.model.skill import DO, DO_NOT, metadata_value, rule_in, rule_line, with_line
from reflect.store.resources import fill
from reflect.text.markdown import code_span
from reflect.text.strings import one_line, shorten, slug

ENOUGH = 3
"""Patterns in a group, or proofs of one pattern."""
_FORBIDS = re.compile(r"(?i)^\W*(?:please )?(?:don['’]?t|do not|never|no|avoid|stop)\b")
_RULE_WORDS = set(
    terms("always never use using run make sure instead keep put must need want repo project new every add")
)


def promote(lessons: Lessons) -> None:
    """Adds each pattern that is in no skill to a related one, or makes new skills of them."""
    # A pattern goes into a skill once. If the person takes it out, or deletes the skill, that stands.
    taken = {pattern for entry in lessons.entries if entry.id.startswith("s-") for pattern in entry.sources}
    free = [note for note in lessons.of_kind("pattern") if note.status == "active" and note.id not in taken]
    free = [pattern for pattern in sorted(free, key=chronological) if not _joins_a_skill(lessons, pattern)]
    for group in _groups(lessons, free):
        _create(lessons, group)


@lru_cache(maxsize=1 << 14)
def _topic_terms(title: str) -> frozenset[str]:
    return frozenset(terms(title)) - _RULE_WORDS


def _related(lessons: Lessons, a: Note, b: Note) -> bool:
    if a.audience != b.audience or _topic_terms(a.title).isdisjoint(_topic_terms(b.title)):
        return False
    return related(lessons.meaning.statement(a.title), lessons.meaning.statement(b.title))


def _joins_a_skill(lessons: Lessons, pattern: Note) -> bool:
    for skill in lessons.of_kind("skill"):
        members = [lessons.notes[member] for member in skill.standing.evidence]
        if skill.usable and members and sum(_related(lessons, pattern, other) for other in members) >= len(members) / 2:
            # An accepted skill reaches agents as it is, so it takes only what the person has accepted too.
            if pattern.accepted or not skill.accepted:
                skill = lessons.rewrite(skill, _with_rule(lessons.change.body_of(skill), pattern))
                lessons.update(skill, {"derived_from": [*skill.derived_from, pattern.id]})
                lessons.change.record_derivation(skill.id, [pattern])
                if skill.id not in lessons.report.updated:
                    lessons.report.updated.append(skill.id)
            return True
    return False


def _groups(lessons: Lessons, free: list[Note]) -> Iterator[list[Note]]:
    left = {pattern.id: pattern for pattern in free}
    for first in free:
        if not left.pop(first.id, None):
            continue
        group, near = [first], {note.id for note in lessons.near(first.title, first.project)}
        for pattern in sorted((left[key] for key in near if key in left), key=chronological):
            if sum(_related(lessons, pattern, other) for other in group) > len(group) / 2:
                group.append(pattern)
        if len(group) >= ENOUGH or any(pattern.proof_count >= ENOUGH for pattern in group):
            for pattern in group[1:]:
                del left[pattern.id]
            yield group


def _topic(patterns: Sequence[Note]) -> list[str]:
    """The words that most of the lessons share, as the person wrote them."""
    spelling: dict[str, str] = {}
    shared: Counter[str] = Counter()
    for pattern in patterns:
        words = [
            word
            for word in re.findall(r"\w[\w+#.-]*\w", re.sub(r"\w+['’]t\b", "", pattern.title.lower()))
            if word not in STOP_WORDS
        ]
        stems = {" ".join(terms(word)): word for word in words}
        spelling = stems | spelling
        shared.update([stem for stem in stems if stem and stem not in _RULE_WORDS])
    return [spelling[stem] for stem, seen in shared.most_common(3) if seen > len(patterns) / 2 or seen >= 2]


def _in_words(topic: Sequence[str], patterns: Sequence[Note], joiner: str) -> str:
    """Words that stand together in a lesson are one phrase, such as "commit messages". Others are a list."""
    if any(" ".join(topic) in pattern.title.lower() for pattern in patterns):
        return " ".join(topic)
    return f" {joiner} ".join(filter(None, (", ".join(topic[:-1]), *topic[-1:])))


def _free_name(lessons: Lessons, topic: Sequence[str], place: str) -> str:
    stem = f"{slug(' '.join(topic), 30) or 'house'}-rules"
    if project := slug(place, 20):
        stem += f"-for-{project}"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(
        name
        for name in names
        if not lessons.ever_used(f"s-{name}") and not lessons.change.read(f"skills/{name}/SKILL.md")
    )


def _create(lessons: Lessons, patterns: Sequence[Note]) -> None:
    first, topic = patterns[0], _topic(patterns)
    place = re.split(r"[/\\]", (first.project or "").rstrip("/\\"))[-1]
    name = _free_name(lessons, topic, place)
    where = f" in {place}" if place else ""
    subjects = dict.fromkeys(
        [*topic, *(command for pattern in patterns if pattern.guard for command in pattern.guard.commands)]
    )
    about = _in_words(list(subjects), patterns, "or") or "the rules below"
    when = f"Use when a task{where} involves {about}."
    metadata = {
        "id": f"s-{name}",
        "project": first.project,
        "context": first.context,
        "learned_at": format_time(lessons.change.at),
        "derived_from": [pattern.id for pattern in patterns],
        "by": "reflect",
    }
    fields = {
        "name": name,
        "description": shorten(one_line(f"Standing rules that the user gave in earlier sessions. {when}"), 1000),
        "metadata": {key: metadata_value(value) for key, value in metadata.items() if value},
    }
    title = one_line(f"Rules for {_in_words(topic[:2], patterns, 'and') or 'agents'}{where}")
    body = fill("skill.md", title=title, when=when)
    for pattern in patterns:
        body = _with_rule(body, pattern)
    skill = lessons.create(f"skills/{name}/SKILL.md", fields, body)
    lessons.change.record_derivation(skill.id, patterns)


def _with_rule(body: str, pattern: Note) -> str:
    """The skill's text with one more line, at the end of its list."""
    rule = f"{pattern.lesson.rstrip('.')}."
    if (guard := pattern.guard) and guard.commands and guard.instead and guard.instead not in rule:
        rule += f" Run {code_span(guard.instead)} instead of {code_span(guard.commands[0])}."
    heading = DO_NOT if _FORBIDS.match(pattern.title) else DO
    return with_line(body, heading, rule_line(rule, pattern.id))


def follow_patterns(lessons: Lessons, skill: Note, gone: Sequence[str], reworded: Sequence[Note]) -> Note:
    """Takes out the lines of patterns that are gone, and renews those that changed. A line that was edited stays."""
    ours = {*gone, *(pattern.id for pattern in reworded)}
    lines, removed = [], set()
    for line in lessons.change.body_of(skill).split("\n"):
        rule = rule_in(line)
        if rule and rule.pattern in ours and not rule.edited:
            removed.add(rule.pattern)
        else:
            lines.append(line)
    body = re.sub(r"(?m)^(## Do(?:n't)?)\n\n\n", r"\1\n\n", "\n".join(lines))
    for pattern in reworded:
        if pattern.id in removed:
            body = _with_rule(body, pattern)
    return lessons.rewrite(skill, body)
