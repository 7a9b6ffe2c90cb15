"""Puts new turns on record: leaves out copies, ranks the rest, and pairs those that seem to say the same."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from reflect.learn.lessons.lessons import Lessons
from reflect.learn.likeness import Statement, find_repeats
from reflect.learn.ranking import Feedback, TurnToRank, rank
from reflect.learn.shortlist import Ranked
from reflect.learn.user_turns import UserTurn
from reflect.model.ledger import in_force

_FEEDBACK = 500


def without_copies(spoken: Iterable[UserTurn], lessons: Lessons) -> list[UserTurn]:
    """Leaves out what an earlier transcript holds already. The rest is put on record, so that its copies are seen."""
    kept: dict[str, UserTurn] = {}
    for said in spoken:
        alike = lessons.shortlist.same_words(said)
        # A turn's id covers the agent's words before it, which change if an earlier prompt is taken back.
        own = next((other for other in alike if said.is_same_turn(other)), None)
        if not own and any(other.id == said.id or said.repeats_record(other) for other in alike):
            lessons.report.count_skipped("de-duplicate", "turns that a resumed or exported session repeats")
            continue
        if first_try := next(
            (other for other in alike if other.session != said.session and said.is_resent(other)), None
        ):
            said = replace(said, resends=first_try.resends or first_try.id)
        said = replace(said, id=own.id) if own else said
        if said.id not in kept and not own:
            lessons.shortlist.put(Ranked(said, score=0.0, shortlisted=False))
            lessons.report.turns += 1
        kept.setdefault(said.id, said)
    return list(kept.values())


def score(spoken: Sequence[UserTurn], lessons: Lessons) -> None:
    """A score orders the turns that wait for a judge. It puts nothing in force."""
    vectors = lessons.meaning.vectors([said.text for said in spoken])
    ratings = rank([_candidate(said) for said in spoken], vectors, _feedback(lessons)) if spoken else []
    by_project: dict[str | None, list[Ranked]] = defaultdict(list)
    for said, rating in zip(spoken, ratings, strict=True):
        lessons.shortlist.put(ranked := Ranked(said, rating.score, rating.shortlisted))
        if ranked.shortlisted and not lessons.is_seen(said.id):
            by_project[said.project].append(ranked)
    for project, new in by_project.items():
        _pair_repeats(new, project, lessons)


def _pair_repeats(new: Sequence[Ranked], project: str | None, lessons: Lessons) -> None:
    """Ties each new turn to the turn of another session that it most resembles, to be judged side by side."""
    pool = lessons.shortlist.comparable(project, [each.said.id for each in new])
    vectors = lessons.meaning.vectors([each.said.text for each in pool])
    statements = {
        each.said.id: Statement(
            each.said.text, None if vectors is None else vectors[place], each.said.session, each.score
        )
        for place, each in enumerate(pool)
    }
    for repeat in find_repeats([statements[ranked.said.id] for ranked in new], list(statements.values())):
        lessons.shortlist.put(replace(new[repeat.new], repeat_of=pool[repeat.pool].said.id))


def _candidate(said: UserTurn) -> TurnToRank:
    before = said.before[-1].command if said.before else None
    after = said.after[0].command if said.after else None
    # The same arguments to another program, or the same program with other arguments.
    shared = set((before or "").split()) & set((after or "").split())
    changed = before != after and bool(shared - {"&&", "|", "cd"})
    flags = {"interrupted": said.interrupted, "refusal": said.refusal, "changed_call": changed, "opening": said.opening}
    return TurnToRank(said.text, said.previous, said.next, **flags, project=said.project, session=said.session)


def _feedback(lessons: Lessons) -> list[Feedback]:
    """The person's own latest decisions. Deleting a correction that was written unasked is one too."""
    lasting: dict[str, bool] = {}
    for entry in in_force(lessons.entries):
        if entry.action == "verdict" and entry.by == "person":
            lasting |= dict.fromkeys(entry.evidence, bool(entry.detail.get("lasting")))
        elif entry.action == "learn" and entry.id not in lessons.notes:
            lasting |= dict.fromkeys(entry.evidence, False)
    found = lessons.shortlist.by_id(list(lasting)[-_FEEDBACK:])
    return [
        Feedback(_candidate(ranked.said), lessons.meaning.vector(ranked.said.text), lasting[key])
        for key, ranked in found.items()
    ]
