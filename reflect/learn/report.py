"""What a run of learning did, and what each stage turned away."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from reflect.model.problem import Problem
from reflect.store.store import Applied

STAGES = ("filter", "extract", "ground", "de-duplicate", "check consistency", "score", "store")


@dataclass
class Report:
    """The result of `learn`, `review` and `accept`. Its lists hold ids, and `titles` has their titles."""

    files: int = 0
    """Transcripts that had something new."""
    sessions: int = 0
    turns: int = 0
    """Human turns that had not been read before."""
    written: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The ids of the notes that were made, by folder."""
    proposed: list[str] = field(default_factory=list)
    """The new notes that are not in use until the person accepts them."""
    updated: list[str] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    """A line for each verdict, such as "Accept: Use uv, not pip"."""
    refiled: list[str] = field(default_factory=list)
    """A line for each project that gained the notes of a dead folder or an old name."""
    titles: dict[str, str] = field(default_factory=dict)
    repeats: list[dict[str, Any]] = field(default_factory=list)
    """For each lesson that the person has now had to give more than once: its pattern, and the dated quotes."""
    pending: int = 0
    """Turns that wait for a judge, in every project."""
    proposals: int = 0
    """Patterns, skills and conflicts that wait for the person."""
    judged: int = 0
    unread: int = 0
    """Turns that the LLM judge has yet to read, where one was asked and had to stop."""
    unread_tokens: int = 0
    """About what those will cost."""
    judge_failure: str = ""
    """Why the judge had to stop, other than at its cap."""
    capped: bool = False
    """The judge stopped at its cap."""
    input_tokens: int = 0
    output_tokens: int = 0
    stages: dict[str, Counter[str]] = field(default_factory=lambda: {stage: Counter() for stage in STAGES})
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    applied: Applied = field(default_factory=Applied)

    def count_skipped(self, stage: str, reason: str, number: int = 1) -> None:
        """Counts what a stage left out, for `--explain`."""
        if number:
            self.stages[stage][reason] += number

    def note_update(self, note_id: str) -> None:
        """Lists a note as updated, once, unless this run made it."""
        if note_id not in self.updated and note_id not in self.written["patterns"]:
            self.updated.append(note_id)

    def to_json(self) -> dict[str, Any]:
        """As `--json` shows it."""
        folders = ("episodes", "corrections", "patterns", "skills", "memories", "discoveries")
        left_out = ("written", "proposed", "applied")
        parts = {name: value for name, value in vars(self).items() if name not in left_out}
        parts |= {folder: list(self.written[folder]) for folder in folders}
        parts["stages"] = {stage: dict(reasons) for stage, reasons in self.stages.items()}
        return {**parts, "problems": [vars(problem) for problem in self.problems], **self.applied.to_json()}
