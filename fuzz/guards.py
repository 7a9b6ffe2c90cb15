"""Fuzzes a note's `guard` and `applies_to`: `python fuzz/guards.py SECONDS`. Needs `pip install atheris`.

Each is parsed, checked, put into words and held against a few calls, which are never run. Any exception but our own
errors is a finding, and so is a note that takes more than a few seconds. The input that caused it is left in the
temporary folder that is named at the start.
"""

import contextlib

import atheris
from seeded import fuzz

with atheris.instrument_imports(include=["reflect"]):
    from reflect.errors import ReflectError
    from reflect.guard.checking import check_guard
    from reflect.guard.evaluate import Session, evaluate, evaluate_finish
    from reflect.guard.facts import Facts, steps_of
    from reflect.guard.sentence import sentence, what_is_missing
    from reflect.guard.subject import Subject
    from reflect.model.applies_to import parse_applies_to
    from reflect.model.call import FileWrite, ToolCall
    from reflect.model.guard import Guard, parse_guard
    from reflect.store.notes.notefile import parse_file

CALLS = [
    ToolCall("write", writes=(FileWrite("src/shop/" + "a" * 40 + ".py", "print('" + "a" * 60 + "')\n"),)),
    ToolCall("shell", "make test && git switch main && git add src && git commit -am 'WIP: pip install'"),
    ToolCall("shell", "pip install -e . > docs/log.md; gh pr create --draft --body 'Fixes #1'"),
]
SUBJECTS = [Subject(call, "/repo", "/repo") for call in CALLS]
SEEDS = [
    "guard:\n  command: [pip install, npm i]\n  instead: uv\n  except: ['pip install -e .']\n  catches: pip install x",
    "guard: {command: git commit, branch: [main, 'rel/*'], changed: 'src/**', unless: {ran: make test}, action: block}",
    "guard:\n  command: gh pr create\n  text: '(?i)fixes #\\d+'\n  unless: {text: '^--draft$', used: review}",
    "guard:\n  finish: yes\n  changed: ['*.{py,ts}']\n  except: docs/\n  unless:\n    changed: 'tests/[a-z]*'",
    "guard:\n  content: 'print\\((a+)+b'\n  path: ['src/**/*a*.py', '~/x', '/[!a]?']\n  allows: [log(1)]\n  catches: x",
    "applies_to:\n  paths: ['docs/**', '*.{md,py}']\n  commands: git commit",
]


def try_note(data: bytes) -> None:
    for note in parse_file("patterns/a.md", b"---\n" + data + b"\n---\n# A lesson\n").notes:
        if guard := note.guard:
            assert parse_guard(guard.to_fields()) == guard
            try_guard(guard)
        if cues := note.applies_to:
            assert parse_applies_to(cues.to_fields()) == cues
            try_guard(Guard(commands=cues.commands) if cues.commands else Guard(paths=cues.paths))


def try_guard(guard: Guard) -> None:
    check_guard(guard)
    sentence(guard)
    what_is_missing(guard)
    session = Session()
    session.facts = Facts(from_the_start=True)
    with contextlib.suppress(ReflectError):
        for subject in SUBJECTS:
            evaluate(guard, subject, session)
            session.facts.add(steps_of(subject))
        checkouts = SUBJECTS[0].checkouts
        evaluate_finish(guard, "p-1", checkouts.own, checkouts, session)


if __name__ == "__main__":
    fuzz(try_note, SEEDS, "-max_len=1000")
