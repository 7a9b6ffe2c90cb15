"""How a session ended, and what it got done, as its episode tells it. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from reflect.model.dates import format_minute, format_time
from reflect.model.episode import AGENT, Label, Section, leaves_open, run_together, split_episode
from reflect.model.note import Note
from reflect.text.markdown import quoted_words
from reflect.text.sentences import split_sentences
from reflect.text.strings import count, one_line

State = Literal["finished", "waiting for an answer", "interrupted", "unfinished"]
_LAST_SENTENCES = 6
_ASKED_CHARS, _CONCLUSION_CHARS, _OPEN_CHARS, _DONE_CHARS = 160, 300, 200, 240


@dataclass(frozen=True)
class Ending:
    """Where one session ended."""

    note: Note
    """Its episode."""
    at: datetime | None
    """When its last exchange began."""
    state: State
    asked: str
    """The person's last words."""
    conclusion: str
    """The agent's last words."""
    left_open: list[str]
    """Those of the agent's last sentences that ask something, or name work that is still to do."""
    commits: list[str]
    pull_requests: list[str]

    def summary(self) -> str:
        """A few lines, with the person's words as a quote and the agent's marked."""
        conclusion = one_line(run_together(self.conclusion), _CONCLUSION_CHARS)
        still_open = [one_line(each, _OPEN_CHARS) for each in self.left_open if one_line(each) not in conclusion]
        lines = {
            "> ": one_line(self.asked, _ASKED_CHARS),
            AGENT: conclusion,
            "Left open by the agent: ": " ".join(still_open),
            "Done: ": _deeds(self.commits, self.pull_requests),
            "Ended: ": self.state,
        }
        return "\n".join(start + text for start, text in lines.items() if text)

    def printed(self) -> str:
        """A heading and the indented summary, as `reflect last` shows them."""
        labels = (format_minute(self.at) if self.at else "", self.note.source.get("branch"), self.note.title)
        heading = one_line(f"[{self.note.id}] {' · '.join(filter(None, labels))}")
        return "\n  ".join([heading, *self.summary().split("\n")])

    def to_json(self) -> dict[str, Any]:
        """The episode's JSON, with these fields under `ending`."""
        ending = {name: value for name, value in vars(self).items() if name != "note"}
        return {**self.note.to_json(), "ending": {**ending, "at": self.at and format_time(self.at)}}


def ending_of(note: Note, exchanges: int | None = None) -> Ending:
    """As it stood after so many exchanges, or after all."""
    above, *sections = split_episode(note.body)
    sections = sections[:exchanges] or [above]
    last = sections[-1]
    conclusion = "".join(last.texts("Agent")[-1:])
    closing = [each.removeprefix("- ") for each in split_sentences(conclusion)[-_LAST_SENTENCES:]]
    asked = quoted_words(last.words) if last.heading else last.words
    left_open = [each for each in closing if leaves_open(each) and not each.endswith(":")][-2:]
    commits, requests = _all(sections, "Commit"), _all(sections, "Pull request")
    return Ending(note, last.at or note.when, _state(last, closing), asked, conclusion, left_open, commits, requests)


def started_by_a_program(episode: Note) -> bool:
    """Such as another agent's helper. That is not where the person left off, so it comes after their own sessions."""
    return episode.source.get("started_by") == "program"


def what_was_done(note: Note, exchanges: int | None = None) -> str:
    """One line: its pull requests and commits, or else the start of the agent's conclusion or the person's words."""
    ending = ending_of(note, exchanges)
    if deeds := _deeds(ending.commits, ending.pull_requests):
        return deeds
    start, words = (AGENT, run_together(ending.conclusion)) if ending.conclusion else ("> ", ending.asked)
    return start + one_line(words, _DONE_CHARS)


def _state(last: Section, closing: Sequence[str]) -> State:
    if stopped := last.texts("Stopped"):
        return "interrupted" if "person" in stopped[-1] else "unfinished"
    if any(sentence.endswith(("?", "？")) for sentence in closing[-2:]):
        return "waiting for an answer"
    return "finished" if last.outcomes else "unfinished"


def _all(sections: Sequence[Section], label: Label) -> list[str]:
    return list(dict.fromkeys(text for section in sections for text in section.texts(label)))


def _deeds(commits: Sequence[str], pull_requests: Sequence[str]) -> str:
    if pull_requests:
        listed = "; ".join(f"PR {title}" for title in pull_requests)
        return one_line(listed, _DONE_CHARS) + (f" ({count(len(commits), 'commit')})" if commits else "")
    return one_line(f"{count(len(commits), 'commit')}: {'; '.join(commits)}", _DONE_CHARS) if commits else ""
