"""Commands, hand edits, reverts and restarts in any order: the index equals a rebuilt one, and no hand edit is lost."""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from reflect import KnowledgeBase
from reflect.errors import ReflectError
from reflect.recall.request import Request
from reflect.recall.search import search
from tests.support.product import agent, git, transcript, write

WORDS = st.sampled_from(["uv", "pip", "tox", "nox", "ruff"])
PLACES = st.integers(0, 20)


def view(kb):
    sources = (
        kb.workspace.sources()
    )  # Searched directly: keeping a trace of each recall would take a third of the time.
    found = (search(sources, Request(query, vectors=False)).results for query in ("uv pip", "tox port"))
    answers = [[(hit.id, round(hit.score, 6)) for hit in hits] for hits in found]
    return [note.to_json() for note in kb.notes()], answers, kb.workspace.index.catalogue.problems()


class Session(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=Path.home()))
        self.kb = KnowledgeBase(self.folder / "kb")
        self.kb.init()
        self.typed, self.steps = {}, 0

    def teardown(self):
        self.kb.close()

    def pick(self, place):
        notes = self.kb.notes()
        return notes[place % len(notes)]

    @rule(word=WORDS)
    def remember(self, word):
        self.kb.remember(f"The port for {word} is {self.steps}")

    @rule(use=WORDS, avoid=WORDS)
    def learn(self, use, avoid):
        said = (f"Task {self.steps}", agent("Done."), f"Always use {use}, not {avoid}")
        self.kb.learn(transcript(self.folder / f"s{self.steps}.jsonl", *said, day=f"2026-01-{self.steps + 1:02}"))

    @precondition(lambda self: self.kb.notes())
    @rule(place=PLACES, command=st.sampled_from(["forget", "correct", "undo"]))
    def command(self, place, command):
        note = self.pick(place)
        arguments = {"forget": [note.id], "correct": [note.id, "Use ruff"], "undo": []}
        with contextlib.suppress(ReflectError):
            getattr(self.kb, command)(*arguments[command])

    @precondition(lambda self: self.kb.notes())
    @rule(place=PLACES, word=WORDS, delete=st.booleans())
    def edit_by_hand(self, place, word, delete):
        if (note := self.pick(place)).line:
            return
        if delete:
            (self.kb.root / note.path).unlink()
            self.typed.pop(note.path, None)
        else:
            self.typed.setdefault(note.path, []).append(line := f"By hand {self.steps}: {word}")
            write(self.kb.root / note.path, (self.kb.root / note.path).read_text() + f"\n{line}\n")

    @rule(words=st.lists(WORDS, max_size=4), torn=st.booleans())
    def save_jsonl(self, words, torn):
        lines = [json.dumps({"text": f"A line about {word}"}) for word in words]
        write(self.kb.root / "memories/lines.jsonl", "\n".join([*lines, '{"te' * torn]))

    @rule()
    def commit_and_revert_the_last_run(self):
        last = git(self.kb.root, "log", "-1", "--format=%H", "--grep= asked$")
        git(self.kb.root, "add", ".")
        git(self.kb.root, "commit", "-qm", "By hand", check=False)
        git(self.kb.root, "revert", "--no-edit", last or "nothing", check=False)
        git(self.kb.root, "revert", "--abort", check=False)

    @rule()
    def restart(self):
        self.kb.close()
        self.kb = KnowledgeBase(self.kb.root)

    @invariant()
    def the_index_equals_a_rebuilt_one(self):
        self.steps += 1
        grown, copy = view(self.kb), self.folder / f"copy{self.steps}"
        shutil.copytree(self.kb.root, copy, ignore=shutil.ignore_patterns("*.sample"))
        with KnowledgeBase(copy) as rebuilt:
            assert view(rebuilt) == grown

    @invariant()
    def nothing_typed_is_lost(self):
        for path, lines in self.typed.items():
            assert all(line in (self.kb.root / path).read_text() for line in lines)


def test_any_mix_of_commands_and_hand_edits(no_vectors, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-01")
    chosen = settings(
        max_examples=8,
        stateful_step_count=14,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Session, settings=chosen)
