"""The de-duplicate and score stages: which new turns are copies, which wait for a judge, and which are written."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from reflect.learn.lessons import Lessons
from reflect.learn.likeness import Repeat, Statement, find_repeats
from reflect.learn.ranking import Candidate, Feedback, rank
from reflect.learn.said import Said
from reflect.learn.shortlist import Ranked
from reflect.model.ledger import in_force

_FEEDBACK = 500


@dataclass(frozen=True)
class Chosen:
    """A turn to write as a correction without asking."""

    said: Said
    outright: bool = False
    repeats: tuple[str, ...] = ()
    """The turns that it surely repeats."""


def without_copies(spoken: Iterable[Said], lessons: Lessons) -> list[Said]:
    """Leaves out what an earlier transcript holds already. The rest is put on record, so that its copies are seen."""
    kept: dict[str, Said] = {}
    for said in spoken:
        alike = lessons.shortlist.same_words(said)
        earlier = [other for other in alike if other.id == said.id or said.repeats_record(other)]
        own = any((other.id, other.session, other.file) == (said.id, said.session, said.file) for other in earlier)
        if earlier and not own:
            lessons.report.turn_away("de-duplicate", "turns that a resumed or exported session repeats")
        elif said.id not in kept:
            kept[said.id] = said
            if not own:
                lessons.shortlist.put(Ranked(said, score=0.0, shortlisted=False, corrective=False))
                lessons.report.turns += 1
    return list(kept.values())


def score(spoken: Sequence[Said], lessons: Lessons) -> list[Chosen]:
    """Ranks turns, puts them on the shortlist, and returns those that need no judge."""
    vectors = lessons.meaning.vectors([said.text for said in spoken])
    ratings = rank([_candidate(said) for said in spoken], vectors, _feedback(lessons)) if spoken else []
    chosen: dict[str, Chosen] = {}
    by_project: dict[str | None, list[Ranked]] = defaultdict(list)
    for said, rating in zip(spoken, ratings, strict=True):
        ranked = Ranked(said, rating.score, rating.shortlisted or rating.write, rating.corrective)
        lessons.shortlist.put(ranked)
        if said.id in lessons.seen_turns:
            continue
        if ranked.shortlisted or ranked.corrective:
            by_project[said.project].append(ranked)
        if rating.write and not said.doubtful:
            chosen[said.id] = Chosen(said, rating.outright)
        elif rating.write:
            lessons.report.turn_away("score", "turns of swept headless sessions, which wait for a judge")
        else:
            lessons.report.turn_away(
                "score",
                "turns that only might be rules" if ranked.shortlisted else "turns that are unlikely to be rules",
            )
    for project, new in by_project.items():
        _weigh_repeats(_repeats(new, project, lessons), chosen, lessons)
    return [each for each in chosen.values() if each.said.id not in lessons.seen_turns]


def _weigh_repeats(pairs: Iterable[tuple[Ranked, Said, Repeat]], chosen: dict[str, Chosen], lessons: Lessons) -> None:
    """A sure repeat adds both its turns to `chosen`, and a pasted prompt is taken out of it."""
    for one, other, repeat in pairs:
        if repeat.sure and not one.said.doubtful and not other.doubtful:
            for said, twin in ((one.said, other), (other, one.said)):
                before = chosen.get(said.id, Chosen(said))
                chosen[said.id] = replace(before, repeats=(*before.repeats, twin.id))
        elif not repeat.pasted:  # Only likely, so it is for a judge to see side by side.
            lessons.shortlist.put(replace(one, repeat_of=other.id))
        elif one.said.id in chosen and not chosen[one.said.id].outright:
            lessons.report.turn_away("de-duplicate", "pasted prompts, which wait for a judge")
            del chosen[one.said.id]


def _repeats(new: Sequence[Ranked], project: str | None, lessons: Lessons) -> list[tuple[Ranked, Said, Repeat]]:
    """Each new turn with the turns of other sessions that it resembles, the most alike last."""
    known = lessons.shortlist.candidates(project, [each.said.id for each in new])
    pool = [each for each in known if each.said.id not in lessons.seen_turns or lessons.correction_of(each.said.id)]
    vectors = lessons.meaning.vectors([each.said.text for each in pool])
    statements = {
        each.said.id: Statement(
            each.said.text, None if vectors is None else vectors[place], each.said.session, each.score, each.corrective
        )
        for place, each in enumerate(pool)
    }
    found = find_repeats([statements[ranked.said.id] for ranked in new], list(statements.values()))
    return [(new[each.new], pool[each.pool].said, each) for each in sorted(found, key=lambda each: each.similarity)]


def _candidate(said: Said) -> Candidate:
    before = said.before[-1].command if said.before else None
    after = said.after[0].command if said.after else None
    # The same arguments to another program, or the same program with other arguments.
    shared = set((before or "").split()) & set((after or "").split())
    changed = before != after and bool(shared - {"&&", "|", "cd"})
    flags = {"interrupted": said.interrupted, "refusal": said.refusal, "changed_call": changed, "opening": said.opening}
    return Candidate(said.text, said.previous, said.next, **flags, project=said.project, session=said.session)


def _feedback(lessons: Lessons) -> list[Feedback]:
    """The person's own latest decisions. Deleting a correction that was written unasked is one too."""
    lasting: dict[str, bool] = {}
    for entry in in_force(lessons.entries):
        for turn in entry.evidence if entry.action in ("verdict", "learn") else ():
            if entry.action == "verdict" and entry.by == "person":
                lasting[turn] = bool(entry.detail.get("lasting"))
            elif entry.action == "learn" and entry.id not in lessons.notes:
                lasting[turn] = False
    found = lessons.shortlist.by_id(list(lasting)[-_FEEDBACK:])
    return [
        Feedback(_candidate(ranked.said), lessons.meaning.vector(ranked.said.text), lasting[key])
        for key, ranked in found.items()
    ]
