"""Follows a skill that the person has: counts its uses, and offers what they corrected in its runs as patches."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from reflect.learn.candidates import Candidates
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.skills.own_skills import OwnSkill
from reflect.learn.skills.patches import Patch, offer
from reflect.learn.skills.routines import Routine, own_words
from reflect.learn.skills.runs import Run, is_pushback
from reflect.learn.skills.steps import usual_actions
from reflect.learn.skills.templates import UNKNOWN
from reflect.learn.skills.usage import record_runs
from reflect.learn.user_turns import UserTurn
from reflect.model.note import Note
from reflect.text.markdown import code_span

_SMALL_PATCH = 3
_NEARLY_ALWAYS = 0.8
_QUOTED_WORDS = range(4, 41)


class LaterRuns:
    """`said_in` has the ids of the turns behind each pattern."""

    def __init__(
        self,
        lessons: Lessons,
        project: str,
        runs: Sequence[Run],
        patterns: Sequence[Note],
        said_in: Mapping[str, Collection[str]],
    ) -> None:
        self._lessons, self._project, self._runs = lessons, project, runs
        self._pattern_of = {turn: pattern for pattern in reversed(patterns) for turn in said_in[pattern.id]}
        maybes = (each for each in Candidates(lessons.log).of(project) if each.kind == "maybe")
        self._maybe_of = {saying.turn: maybe.text for maybe in maybes for saying in maybe.said}

    def follow(self, skill: OwnSkill, routine: Routine | None, rules: Sequence[Note]) -> None:
        """Its runs are those that started it, and those of the routine that it is for."""
        used = [run for run in self._runs if skill.name in run.skills]
        by_hand = [run for run in routine.runs if skill.name not in run.skills] if routine else []
        if skill.note:
            record_runs(self._lessons.log, skill.note.id, used, by_hand)
        sources = skill.note.sources if skill.note else ()
        known = {(source["file"].rpartition("/")[2], source["line"]) for source in sources}
        later = [run for run in (*used, *by_hand) if not (run.request and _place(run.request) in known)]
        patches = [patch for run in later for patch in self._corrections(skill, run)][-_SMALL_PATCH:]
        if routine and not sources:
            missing = [Patch.to(skill, self._project, rule.lesson, pattern=rule.id) for rule in rules]
            patches += [*missing, *self._missing_commands(skill, routine)][: _SMALL_PATCH + 1 - len(patches)]
        taken = skill.note.derived_from if skill.note else ()
        offer(self._lessons.log, skill, [patch for patch in patches if patch.pattern not in taken])

    def _corrections(self, skill: OwnSkill, run: Run) -> Iterator[Patch]:
        """What the person said against a run, or straight after it, and that may hold for the next."""
        for reply in run.replies:
            if not (reply.interrupted or is_pushback(reply) or reply.id in self._pattern_of):
                continue
            before = [action.key for action, said in run.done if said is None or said.order < reply.order]
            if not run.via and f"skill {skill.name}" in run.keys and f"skill {skill.name}" not in before:
                continue  # The skill had not begun.
            after = run.refused[-1].key if reply.refusal and run.refused else "".join(before[-1:])
            pattern, own = self._pattern_of.get(reply.id), own_words(reply)
            words = pattern.lesson if pattern else self._maybe_of.get(reply.id)
            if not words and self._may_last(reply) and (len(own.split()) in _QUOTED_WORDS or not own.isascii()):
                words = f"The user has said here: “{own}”"
            if words:
                yield Patch.to(
                    skill, self._project, words, pattern=pattern.id if pattern else "", turns=[reply.id], after=after
                )

    def _may_last(self, reply: UserTurn) -> bool:
        """By the ranking, where no judge has read it."""
        ranked = self._lessons.shortlist.by_id([reply.id]).values()
        return (
            reply.id not in self._lessons.read_turns and is_pushback(reply) and any(each.shortlisted for each in ranked)
        )

    def _missing_commands(self, skill: OwnSkill, routine: Routine) -> Iterator[Patch]:
        """Those that nearly every run needed, and that the skill does not name. None that publishes or deletes."""
        earlier = ""
        for usual in usual_actions(routine.runs, _NEARLY_ALWAYS):
            action = usual.action
            is_plain = action.kind == "command" and not (action.only_looks or action.risk or UNKNOWN in action.words)
            if is_plain and not action.key.startswith("git ") and action.key not in skill.text:
                words = f"Run {code_span(usual.text, 300)} too, as {usual.runs} of {len(routine.runs)} runs did"
                yield Patch.to(skill, self._project, words, turns=sorted(routine.turns), after=earlier)
            elif action.key in skill.text:
                earlier = action.key


def _place(turn: UserTurn) -> tuple[str, int]:
    return turn.file.replace("\\", "/").rpartition("/")[2], turn.line
