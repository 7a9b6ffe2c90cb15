"""Learning from transcripts, and judging what it could not decide."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from reflect.api.writing import Writing
from reflect.state import queue
from reflect.store.projects.identity import switched_off

if TYPE_CHECKING:
    from reflect.learn.judge.in_session import PageToRead
    from reflect.learn.judge.reader import Judge
    from reflect.learn.report import Report
    from reflect.learn.review.proposals import Proposal
    from reflect.llm import Llm


class Learning(Writing):
    """The part of `KnowledgeBase` that learns from transcripts and takes verdicts."""

    def learn(
        self,
        paths: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (),
        *,
        all_projects: bool = False,
        judge: str | None = None,
        rejudge: bool = False,
        branch: str | None = None,
        dry_run: bool = False,
    ) -> "Report":
        """Learns from these files and folders or, given none, from the queue and this project's new sessions.

        `all_projects` reads every project's sessions. `judge` overrides the setting `judge.backend`, and `rejudge` also
        sends it the turns that once got no usable answer. `branch` leaves the commit there without checking it out.
        """
        from reflect.learn.pipeline import Run, learn
        from reflect.learn.projects.sweeping import note_folder
        from reflect.learn.report import Report

        named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        if not named and not all_projects and switched_off(self.cwd):
            note_folder(self.cwd)
            return Report(notices=["a .noreflect marker switches reflect off in this folder"])
        root, llm, index = str(self.root), self.llm(judge), self.writable(dry_run=dry_run)
        # The queue is emptied only by a run whose result stays.
        only_looking = nullcontext([] if named else queue.queued(root))
        with only_looking if named or dry_run or branch else queue.claim(root) as records:
            run = Run(
                paths=named,
                queued=[path for record in records if isinstance(path := record.get("transcript"), str)],
                sweep=all_projects or not named,
                project=None if all_projects or named else self.project,
                episodes=self.keeps_episodes,
                judge=self._judge(llm, again=rejudge) if llm else None,
                dry_run=dry_run,
                branch=branch,
            )
            report = learn(index, run)
        report.notices += self.trouble()
        return report

    def _judge(self, llm: "Llm", *, again: bool) -> "Judge":
        from reflect.learn.judge.reader import Judge

        return Judge(llm, self.store.settings.judge.max_tokens, again=again)

    @property
    def keeps_episodes(self) -> bool:
        """Episodes are private, so they go only to the personal knowledge base or one that was named."""
        return self.named or self.store.is_personal

    def pending(self, limit: int | None = 20, *, project: str | None = None) -> list[dict[str, Any]]:
        """The turns that wait for a judge, best first, with likely repeats side by side. `limit=None` gives all."""
        from reflect.learn.review.shortlist import waiting_turns

        projects = self.scope(project=project).projects if project else None
        return [ranked.to_json() for ranked in waiting_turns(self.readable(), projects, limit)]

    def judge_estimate(self, paths: Sequence[str] = (), *, all_projects: bool = False) -> tuple[int, int]:
        """How many turns an LLM would have to read in such a run of `learn`, and about how many tokens that takes."""
        from reflect.learn.judge.cost import estimate, turns_to_read

        turns = turns_to_read(self.readable(), paths, None if all_projects or paths else self.project)
        return len(turns), estimate(turns)

    def next_page(self, *, all_projects: bool = False) -> "PageToRead | None":
        """The oldest unread turns of this project, with the notebook, for a judge of your own. None if all are read."""
        from reflect.learn.judge.in_session import next_page

        return next_page(self.readable(), None if all_projects else self.project.names)

    def answer_page(self, page: str, answer: object, *, all_projects: bool = False, dry_run: bool = False) -> "Report":
        """Applies a judge's answer to a page of `next_page`. It accepts nothing, whoever gives it."""
        from reflect.learn.pipeline import Run, answer_page

        run = Run(project=None if all_projects else self.project, dry_run=dry_run)
        return answer_page(self.writable(dry_run=dry_run), page, answer, run)

    def proposals(self) -> list["Proposal"]:
        """The patterns, skills, procedures and conflicts that wait for the person."""
        from reflect.learn.review.proposals import proposals

        return proposals(self.readable())

    def review(self, verdicts: object, *, branch: str | None = None, dry_run: bool = False) -> "Report":
        """Applies `[{id, lasting, lesson?, same_as?, replaces?, quote?, guard?}]`, all or none.

        An id is a pending turn or, for the person, a proposal. The person's verdicts accept; an agent's do not.
        """
        from reflect.learn.pipeline import Run, review
        from reflect.learn.review.verdicts import parse_verdicts

        run = Run(dry_run=dry_run, branch=branch)
        return review(self.writable(dry_run=dry_run), parse_verdicts(verdicts), run, by=self.by, name=self.name)

    def accept(self, *ids: str, dry_run: bool = False) -> "Report":
        """Vouches for notes, which lets them be exported and shared, and lets their guards warn or block."""
        return self.review([{"id": self.readable().get(name).id, "lasting": True} for name in ids], dry_run=dry_run)
