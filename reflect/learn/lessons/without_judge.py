"""What is learned with no judge: repeats of known lessons, outright rules, and what an agent was told to note."""

from collections.abc import Iterable, Iterator

from reflect.learn.lessons.corrections import holds_quote, whole_quote
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.lessons.patterns import Teaching, pattern_of, teach_turn, wordings
from reflect.learn.likeness import restates
from reflect.learn.user_turns import UserTurn, typed_words
from reflect.learn.written_down import written_down
from reflect.model.note import Note
from reflect.model.outright import outright_rules
from reflect.text.sentences import own_sentences

_NEAREST = 4


def learn_unasked(lessons: Lessons, turns: Iterable[UserTurn]) -> None:
    """Oldest first. Those of no project come last, so that they can join a pattern that a project has."""
    unseen = [turn for turn in turns if not lessons.is_seen(turn.id) and turn.id not in lessons.read_turns]
    unseen.sort(key=lambda turn: (not turn.project, turn.order))
    for done, turn in enumerate(unseen):
        lessons.index.progress("Looking for lessons", done, len(unseen))
        if turn.doubtful:
            lessons.report.count_skipped("score", "turns of headless sessions, which may not be yours")
            continue
        teachings = _teachings(lessons, turn)
        for teaching in teachings:
            teach_turn(lessons, turn, teaching)
        if not teachings:
            lessons.report.count_skipped("score", "turns that state no rule outright")


def plain_lessons(turn: UserTurn) -> list[Teaching]:
    """The agent's written words come first: they say in full what the person may only have pointed at."""
    if written := written_down(turn.text, turn.noted):
        return [Teaching("written down", each.lesson, typed_words(each.quote, 600)) for each in written]
    return [Teaching("outright", each.lesson, each.quote) for each in outright_rules(turn.text)]


def _teachings(lessons: Lessons, turn: UserTurn) -> list[Teaching]:
    """Known lessons first: a rule that only says one again is its evidence, and no second pattern."""
    plain = plain_lessons(turn)
    found, known = [], set()
    for teaching in plain:
        pattern = next(_restated(lessons, turn, teaching.lesson, is_rule=True), None)
        known.add(pattern and pattern.id)
        found.append(
            Teaching("repeat", quote=teaching.quote, same_as=[pattern], compared=True) if pattern else teaching
        )
    for sentence in own_sentences(turn.text):
        if any(holds_quote(teaching.quote, sentence) for teaching in plain):
            continue
        for pattern in _restated(lessons, turn, sentence, is_rule=False):
            if pattern.id not in known:
                known.add(pattern.id)
                quote = whole_quote(turn.text, sentence)
                found.append(Teaching("repeat", quote=quote, same_as=[pattern], compared=True))
    return found


def _restated(lessons: Lessons, turn: UserTurn, words: str, *, is_rule: bool) -> Iterator[Note]:
    """The patterns in force that these words say again, nearest first."""
    near = (pattern_of(lessons, note) for note in lessons.near(words, turn.project, anywhere=not turn.project))
    patterns = {pattern.id: pattern for pattern in near if pattern and pattern.usable and not pattern.context}
    for pattern in list(patterns.values())[:_NEAREST]:
        lesson, *quotes = wordings(lessons, pattern)
        if restates(words, lesson, quotes, is_rule=is_rule):
            yield pattern
