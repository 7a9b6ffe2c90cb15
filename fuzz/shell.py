"""Fuzzes the shell reader and guard matching: `python fuzz/shell.py SECONDS`. Needs `pip install atheris`.

Scripts are only parsed, never run. Any exception is a finding, and so is a script that takes more than a few seconds.
The input that caused it is left in the temporary folder that is named at the start.
"""

from pathlib import Path

import atheris
from seeded import fuzz

with atheris.instrument_imports(include=["reflect"]):
    from reflect.guard.checking import check_guard
    from reflect.guard.correction.drafting import draft_guard
    from reflect.guard.evaluate import matches
    from reflect.guard.shell.script import read_script
    from reflect.guard.subject import Subject
    from reflect.guard.tamper import tampers
    from reflect.model.call import ToolCall
    from reflect.model.guard import Guard

TABLE = Path(__file__).parents[1] / "tests/guard/commands.txt"
GUARDS = [
    Guard(commands=("pip install",), instead="uv add", exceptions=("pip install -e .",)),
    Guard(commands=("git push --force",)),
    Guard(commands=("pytest",), instead="uv run pytest"),
    Guard(commands=("rm -rf",)),
    Guard(paths=("src/**/*.{ts,lock}",), exceptions=("docs/",)),
    Guard(content=r"console\.log", paths=("*.js",)),
]
MORE_SEEDS = [
    "cat <<EOF | tee -a a.js > b.js && cd x\nconsole.log($(date))\nEOF",
    "printf '%s\\n' a b >> src/a.ts; sed -i 's/a/b/' f; perl -pi -e 's/a/b/' f",
    "A=1; cp -t src a b; mv a b; dd of=$A; curl -o c x; git -C kb rm a; find . -exec rm {} +",
    "reflect --kb kb guard set p-1 off; reflect config set team.kbs x; git -C kb restore patterns",
]


def try_script(data: bytes) -> None:
    script = data.decode(errors="surrogateescape")
    assert all(command.words for command in read_script(script).commands)
    call = ToolCall("shell", script)
    subject = Subject(call, "/repo/src", "/repo")
    for guard in GUARDS:
        matches(guard, subject)
    tampers(subject, ["/repo/kb"], "/home/dev/.reflect")
    draft_guard("No, never use pip or edit the lock file. Use uv.", [call], [call], "/repo")
    # The first line is also tried as what a person might write in a guard, and as their correction.
    line = script.partition("\n")[0]
    for guard in (
        Guard(commands=(line,), instead=line[::-1]),
        Guard(commands=("pip",), instead=line),
        Guard(paths=(line,)),
    ):
        check_guard(guard)
        matches(guard, subject)
    for correction in (f"Don't {line}", f"Use {line}"):
        draft_guard(correction, [call], [call], "/repo")


if __name__ == "__main__":
    rows = TABLE.read_text(encoding="utf-8").splitlines()
    scripts = [row[2:].replace("⏎", "\n") for row in rows if row.startswith(("+ ", "- ", "! "))]
    fuzz(try_script, scripts + MORE_SEEDS, "-max_len=2000")
