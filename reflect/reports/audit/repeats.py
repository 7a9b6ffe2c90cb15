"""What the person still had to say: rules that are written down, and lessons that are not."""

import re
from collections.abc import Iterator, Mapping, Sequence

from reflect.hosts.rule_files.dating import Dating
from reflect.learn.coverage.matching import RuleIndex, Said
from reflect.learn.likeness.groups import Sentence, like_sentences
from reflect.model.note import Note
from reflect.model.stance import why_no_lesson
from reflect.reports.audit.findings import AuditedRule, Evidence, Missing
from reflect.reports.audit.history import History
from reflect.reports.stats.outcomes import Lesson
from reflect.text.sentences import own_sentences
from reflect.text.strings import one_line

_LONGEST_TURN = 1500
"""A longer one is a plan or a command's own text, which often quotes the rules."""
_QUOTE_CHARS = 300
_MEANT_TO_LAST = re.compile(
    r"(?i)\b(?:always|never|every time|each time|from now on|remember|make sure|don'?t forget"
    r"|before (?:commit|push|you))"
)
_ABOUT_THE_FILE = re.compile(r"(?i)\b(?:claude|agents|gemini)[. ]?md\b")


def typed_sentences(history: History) -> list[Evidence]:
    """Each sentence of the person's own."""
    found = []
    for part, turn in history.typed_turns():
        source = {"host": part.session.host, "session": part.session.id, "line": turn.line, "file": part.file}
        sentences = own_sentences(turn.text) if len(turn.text) <= _LONGEST_TURN else ()
        found += [Evidence(one_line(sentence, _QUOTE_CHARS), turn.at, source) for sentence in sentences]
    return found


def add_repeats(
    rules: Mapping[str, AuditedRule],
    index: RuleIndex,
    dating: Dating,
    typed: Sequence[Evidence],
    lessons: Sequence[Lesson],
) -> None:
    """Gives each rule the turns that said it again since it was written."""
    for said, evidence in _said_again(index, typed, lessons):
        rule = rules[said.id]
        rule.since = rule.since or dating.written(rule.file, rule.rule)
        if evidence.at and evidence.at > rule.since and _turn(evidence) not in map(_turn, rule.repeats):
            rule.repeats.append(evidence)
            rule.repeats.sort(key=lambda each: each.at.timestamp() if each.at else 0.0)


def _said_again(
    index: RuleIndex, typed: Sequence[Evidence], lessons: Sequence[Lesson]
) -> Iterator[tuple[Said, Evidence]]:
    """Each time that the person gave a rule's order, in its words or in those of a lesson that it covers."""
    about_the_file = {_turn(sentence) for sentence in typed if _ABOUT_THE_FILE.search(sentence.text)}
    for sentence in typed:
        if _turn(sentence) not in about_the_file:
            yield from ((said, sentence) for said in index.restated_by(sentence.text)[:1])
    for lesson in lessons:
        for said in index.saying(lesson.note.lesson)[:1]:
            yield from ((said, _quoted(note)) for note in lesson.said if _turn(_quoted(note)) not in about_the_file)


def missing(index: RuleIndex, typed: Sequence[Evidence], lessons: Sequence[Lesson]) -> list[Missing]:
    """A lesson that a rule so much as resembles is not called missing."""
    found = [Missing(each.note.lesson, list(map(_quoted, each.said)), each.note.id) for each in lessons]
    learned = {_turn(quote) for each in found for quote in each.said}
    found += _unlearned([sentence for sentence in typed if _turn(sentence) not in learned])
    repeated = [each for each in found if each.sessions > 1]
    unwritten = [each for each in repeated if not (index.saying(each.text) or index.resembling(each.text))]
    return sorted(unwritten, key=lambda each: -each.sessions)


def _unlearned(typed: Sequence[Evidence]) -> list[Missing]:
    """Standing orders that were given in like words in three sessions, whether or not anything has been learned."""
    orders = [each for each in typed if _MEANT_TO_LAST.search(each.text) and not why_no_lesson(each.text)]
    by_sentence = {Sentence(each.text, _turn(each), each.source["session"]): each for each in orders}
    groups = like_sentences(list(by_sentence))
    return [Missing(group.typical.text, [by_sentence[each] for each in group.sentences]) for group in groups]


def _quoted(correction: Note) -> Evidence:
    return Evidence(one_line(correction.quote, _QUOTE_CHARS), correction.when, dict(correction.source))


def _turn(said: Evidence) -> str:
    return f"{said.source.get('session')}:{said.source.get('line')}"
