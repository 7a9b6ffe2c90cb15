"""Gives each of one project's routines a skill, or brings the one that it has up to date."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reflect.learn.candidates import Candidates
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.skills import judge_prompt
from reflect.learn.skills.activities import BY_NAME, STEPS_OF_OTHERS, governed_by
from reflect.learn.skills.by_judge import JudgeSkills
from reflect.learn.skills.checklists import most_said_first
from reflect.learn.skills.cost import allowance
from reflect.learn.skills.drafts import Draft, body_of
from reflect.learn.skills.history import checkouts_of, project_runs
from reflect.learn.skills.later_runs import LaterRuns
from reflect.learn.skills.own_skills import OwnSkill, own_skill_for, own_skills
from reflect.learn.skills.routines import Noted, Routine, find_routines
from reflect.learn.skills.rules import MOST_RULES, step_of
from reflect.learn.skills.runs import is_pushback
from reflect.learn.skills.shelf import MOST_WAITING, Shelf
from reflect.learn.skills.steps import usual_actions
from reflect.learn.skills.without_judge import draft_from_commands, step_after
from reflect.model.note import Note
from reflect.model.skill import is_as_written, skill_name, steps_in

if TYPE_CHECKING:
    from reflect.learn.judge.reader import Judge

_WORTH_ASKING = 0.6
"""The weight that a routine needs if only a judge's note speaks for it."""


class ProjectSkills:
    def __init__(self, lessons: Lessons, project: str, turns: int) -> None:
        self._lessons, self._project, self._allowance = lessons, project, allowance(turns)
        self._shelf = Shelf(lessons, project)
        self._answers = JudgeSkills(str(lessons.index.store.root), project)
        self._patterns = most_said_first(
            lessons, (each for each in lessons.of_kind("pattern") if each.project == project)
        )
        self._said_in = {
            each.id: set(filter(None, map(lessons.turn_of, lessons.supporters(each)))) for each in self._patterns
        }
        notes = [
            note
            for note in lessons.of_kind("skill")
            if note.usable and note.accepted and note.project in (project, None)
        ]
        self._own = [*map(OwnSkill.of_note, notes), *own_skills(checkouts_of(lessons.log, project))]

    def update(self, judge: "Judge | None") -> bool:
        """Returns False if the judge has routines left to write."""
        self._lessons.index.progress("Looking for routines", 0, 1)
        runs = project_runs(self._lessons.log, self._project)
        routines = [each for each in find_routines(runs, self._notes()) if _may_be_a_job(each)]
        later = LaterRuns(self._lessons, self._project, runs, self._patterns, self._said_in)
        ours = []
        for routine in routines:
            if own := self._own_skill(routine):
                later.follow(own, routine, self._rules(routine))
            elif self._is_open(routine):
                ours.append(routine)
        for own in self._own:
            later.follow(own, None, ())
        is_done = self._ask(judge, ours) if judge else True
        for routine in ours:
            self._write(routine, later)
        return is_done

    def _notes(self) -> list[Noted]:
        noted = [each for each in Candidates(self._lessons.log).of(self._project) if each.kind == "routine"]
        return [
            *(Noted(each.text, [saying.turn for saying in each.said], True, None) for each in noted),
            *(Noted(each.lesson, self._said_in[each.id], False, governed_by(each)) for each in self._patterns),
        ]

    def _made_for(self, routine: Routine) -> Note | None:
        made = self._shelf.made_for(routine.activity, routine)
        return next((note for note in self._shelf.skills if note.id == made), None)

    def _own_skill(self, routine: Routine) -> OwnSkill | None:
        """The skill that the person has for it: one of ours that they have accepted or edited, or any of theirs."""
        if skill := self._made_for(routine):
            self._shelf.record(skill.id, routine.activity, routine)
            return None if is_as_written(skill) else OwnSkill.of_note(skill)
        return own_skill_for(routine, routine.activity.name if routine.activity else "", self._own)

    def _is_open(self, routine: Routine) -> bool:
        """Not if the person has rejected or deleted its skill."""
        return bool(self._made_for(routine)) or not self._shelf.made_for(routine.activity, routine)

    def _ask(self, judge: "Judge", routines: Sequence[Routine]) -> bool:
        answers, room = self._answers, MOST_WAITING - sum(note.status == "pending" for note in self._shelf.skills)
        allowed, due = self._allowance - answers.sent, []
        for routine in routines:
            skill, was_sent = self._made_for(routine), answers.was_sent(routine)
            if skill and "judged" in skill.extra:
                continue
            if was_sent and judge.again and answers.answer(routine) is None:
                due.append(routine)
            elif not was_sent and allowed > 0 and (skill or room > 0):
                due.append(routine)
                allowed, room = allowed - 1, room - (skill is None)
        self._lessons.index.progress("The judge is writing skills", 0, len(due))
        jobs = [(routine, judge_prompt.digest_of(routine, self._rules(routine))) for routine in due]
        return answers.ask(judge, jobs, self._lessons.report)

    def _write(self, routine: Routine, later: LaterRuns) -> None:
        shelf, skill, answer = self._shelf, self._made_for(routine), self._answers.answer(routine)
        if skill and "judged" in skill.extra:
            draft = None
        elif answer == {} and not skill:
            shelf.turn_down(routine)
            return
        else:
            draft = judge_prompt.read_draft(answer or {}, routine) or self._from_commands(routine)
        if skill and is_as_written(skill):
            shelf.renew(skill, draft, routine)
        elif draft and (own := next((each for each in self._own if each.name == draft.name), None)):
            later.follow(own, routine, self._rules(routine))
        elif draft and shelf.has_room and draft.name not in map(skill_name, shelf.skills):
            shelf.add(draft, routine.activity, routine)

    def _from_commands(self, routine: Routine) -> Draft | None:
        """With each pattern at the step that it is about, or at which it was said. Any other is left out."""
        if not (draft := draft_from_commands(routine)):
            return None
        body, at = body_of(draft), dict[str, int | None]()
        for rule in self._rules(routine)[: MOST_RULES // 2]:
            step = step_of(body, rule)
            at[rule.id] = steps_in(body).index(step) if step else step_after(draft, routine, self._said_in[rule.id])
        steps = [step._replace(rules=[key for key in at if at[key] == n]) for n, step in enumerate(draft.steps)]
        return draft._replace(steps=steps)

    def _rules(self, routine: Routine) -> list[Note]:
        """The patterns that were mostly said in its runs, said against one of them, or that govern it or its steps."""
        said = {turn.id for run in routine.runs for turn in run.turns}
        against = {turn.id for run in routine.runs for turn in run.replies if turn.interrupted or is_pushback(turn)}
        keys = [each.action.key for each in usual_actions(routine.runs, 0.5)]
        parts = [BY_NAME[name] for name in STEPS_OF_OTHERS if BY_NAME[name].is_done_by(keys)]

        def bearing(pattern: Note) -> int:
            turns, activity = self._said_in[pattern.id], governed_by(pattern)
            is_its_own = len(turns & said) >= max(2, len(turns) / 2)
            governs_it = activity is not None and activity == routine.activity
            governs_a_step = activity in parts and len(turns) > 1
            return 2 * is_its_own + 2 * governs_it + bool(turns & against) + governs_a_step

        return sorted(filter(bearing, self._patterns), key=lambda pattern: -bearing(pattern))


def _may_be_a_job(routine: Routine) -> bool:
    is_noted = routine.noted is not None and (routine.noted.is_routine or routine.weight >= _WORTH_ASKING)
    return bool(routine.activity or routine.stands_out or is_noted) and not routine.is_trivial
