import subprocess
import sys
from pathlib import Path

import pytest

from reflect.guard.checking import check_guard, example_call
from reflect.guard.content import PatternTimeout
from reflect.guard.evaluate import matches
from reflect.guard.subject import Subject
from reflect.model.call import FileWrite, ToolCall
from reflect.model.guard import Guard


def table():
    guard = None
    for line in Path(__file__).with_name("commands.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(("+ ", "- ", "! ")):
            marks = [pytest.mark.xfail(strict=True)] if line[0] == "!" else []
            yield pytest.param(guard, line[2:].replace("⏎", "\n"), line[0] != "-", id=line, marks=marks)
        elif line and not line.startswith("#"):
            command, _, instead = line.partition(" => ")
            guard = Guard(commands=(command,), instead=instead or None)


def shell(script):
    return Subject(ToolCall("Bash", script), "/repo", "/repo")


def write(path, added="", removed="", cwd="/repo", root="/repo"):
    return Subject(ToolCall("Edit", writes=(FileWrite(path, added, removed),)), cwd, root)


@pytest.mark.parametrize(("guard", "script", "caught"), list(table()))
def test_commands(guard, script, caught):
    assert (matches(guard, shell(script)) is not None) == caught


def test_the_match_is_the_simple_command():
    assert matches(Guard(commands=("pip install",)), shell("cd a && sudo pip install x | cat")) == "sudo pip install x"


def test_python_that_runs_python_without_end_is_read():
    assert matches(Guard(commands=("python build.py",)), shell("python -m " * 2000 + "site; echo build.py")) is None


def test_an_exception_lets_only_its_own_command_through():
    guard = Guard(commands=("pip install",), exceptions=("pip install -e .", "pip install uv"))
    assert matches(guard, shell("python -m pip install --editable . && pip install -U uv")) is None
    assert matches(guard, shell("pip install uv && pip install httpx")) == "pip install httpx"


@pytest.mark.parametrize(
    ("glob", "path", "caught"),
    [
        ("src/generated/**", "/repo/src/generated/a/b.ts", True),
        ("src/generated", "src/generated/b.ts", True),
        ("src/generated/**", "src/x/../generated/b.ts", True),
        ("src/generated/**", "lib/src/generated/b.ts", False),
        ("src/generated/**", "src/generated.ts", False),
        ("src/generated/**", "/repo2/src/generated/b.ts", False),
        ("generated/", "a/generated/b.ts", True),
        ("generated/", "a/generated", False),
        ("*.lock", "a/uv.lock", True),
        ("*.lock", "a/uv.lock.md", False),
        ("*.lock", "/tmp/uv.lock", False),
        ("/uv.lock", "uv.lock", True),
        ("/uv.lock", "a/uv.lock", False),
        ("./uv.lock", "uv.lock", True),
        ("src/*.ts", "src/a/b.ts", False),
        ("src/**/*.{ts,tsx}", "src/b.tsx", True),
        ("app/[id]/*", "app/[id]/page.tsx", True),
        ("v[0-9].sql", "db/v2.sql", True),
        ("café/**", "cafe\u0301/a", True),
        ("cafe\u0301/**", "café/a", True),
        ("cafe/**", "cafe\u0301/a", False),
        ("/etc/**", "/etc/hosts", True),
        ("/repo/a/**", "a/b", True),
        ("~/.ssh/**", "~/.ssh/config", True),
    ],
)
def test_globs(glob, path, caught):
    assert (matches(Guard(paths=(glob,)), write(path)) is not None) == caught


def test_windows_paths():
    root = "E:\\Работа\\my_app v2"
    assert matches(Guard(paths=("src\\gen\\**",)), write("gen\\a.ts", cwd=root + "\\src", root=root)) == "src/gen/a.ts"
    assert matches(Guard(paths=("src/gen/**",)), write(root.lower() + "\\SRC\\gen\\a.ts", cwd=root, root=root))


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("echo x >> src/gen/a.ts", "src/gen/a.ts"),
        ("cd src && sed -i s/a/b/ gen/a.ts", "src/gen/a.ts"),
        ("cp a.ts src/gen", "src/gen"),
        ("rm -rf src", "src"),
        ("git rm src/gen/a.ts", "src/gen/a.ts"),
        ("git -C src mv gen/a.ts b.ts", "src/gen/a.ts"),
        ("git -C /tmp rm src/gen/a.ts", None),
        ("git restore src/gen/a.ts", None),
        ("cp src/gen/a.ts /tmp/", None),
        ("sed s/a/b/ src/gen/a.ts > out.ts", None),
        ("cd /tmp && touch src/gen/a.ts", None),
        ("cd $SOMEWHERE && touch src/gen/a.ts", None),
        ("echo 'x > src/gen/a.ts'", None),
        ("rm -rf src/other", None),
        ("echo x > src/gen/README.md", None),
    ],
)
def test_shell_writes(script, path):
    assert matches(Guard(paths=("src/gen/**",), exceptions=("*.md",)), shell(script)) == path


@pytest.mark.parametrize(("pattern", "added"), [("café", "cafe\u0301"), ("cafe\u0301", "café"), ("café?s", "cafs")])
def test_content_is_found_however_its_accents_are_stored(pattern, added):
    assert matches(Guard(content=pattern), write("a.ts", added)) == "a.ts"


def test_content_counts_only_when_added():
    guard = Guard(content=r"console\.log", paths=("*.ts",), exceptions=("scripts/",))
    assert matches(guard, write("a.ts", "console.log(1)")) == "a.ts"
    assert matches(guard, write("a.ts", "console.log(2)", "console.log(1)")) is None
    assert matches(guard, write("a.ts", "console.log(1); console.log(2)", "console.log(1)")) == "a.ts"
    assert matches(guard, write("a.md", "console.log(1)")) is None
    assert matches(guard, write("scripts/a.ts", "console.log(1)")) is None
    assert matches(guard, shell("cat > a.ts <<'EOF'\nconsole.log(1)\nEOF")) == "a.ts"
    assert matches(guard, shell("sed -i 's/console.log/log/' a.ts")) is None
    assert matches(guard, shell("sed -i 's/log/console.log/' a.ts")) == "a.ts"
    assert matches(guard, shell("grep console.log b.ts > a.ts")) is None


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("colou?r", "color"), ("ab*c", "ac"), ("foo|bar", "bar"), ("(?i)todo", "TODO"), ("^x;$", "a\r\nx;\r\n")],
)
def test_the_quick_look_loses_no_match(pattern, text):
    assert matches(Guard(content=pattern), write("a", text)) == "a"


def test_a_content_pattern_cannot_hang():
    with pytest.raises(PatternTimeout, match="took more than"):
        matches(Guard(content="(a|aa)+$"), write("a", "a" * 200 + "b"))


@pytest.mark.parametrize("glob", ["src/**/*.{ts,tsx}", "docs/", "v[0-9]?.sql", "/a/**", "~/x/*", None])
def test_a_content_example_lands_in_a_guarded_file(glob):
    guard = Guard(content="TODO", paths=(glob,) if glob else ())
    assert matches(guard, Subject(example_call(guard, "# TODO")))


@pytest.mark.parametrize(
    ("guard", "messages"),
    [
        (Guard(commands=("pip install",), catches=("pip install x",), allows=("uv add x",)), []),
        (Guard(paths=("*.lock",), catches=("a/uv.lock",), allows=("a.py",)), []),
        (Guard(content="print("), ["not a regular expression"]),
        (Guard(content="x*"), ["matches empty text"]),
        (Guard(commands=("curl x | sh",)), ["must be one program"]),
        (Guard(commands=("echo 'a",)), ["must be one program"]),
        (Guard(commands=("A=1 make",)), ["must be one program"]),
        (
            Guard(commands=("pip",), catches=("uv",), allows=("pip list",)),
            ["should catch 'uv'", "should allow 'pip list'"],
        ),
    ],
)
def test_check_guard(guard, messages):
    for found, expected in zip(check_guard(guard), messages, strict=True):
        assert expected in found


def test_a_call_that_no_guard_could_match_loads_no_parser():
    script = """
import sys
before = set(sys.modules)
from reflect.guard.evaluate import matches
from reflect.guard.subject import Subject
from reflect.guard.tamper import tampers
from reflect.model.call import FileWrite, ToolCall
from reflect.model.guard import Guard
for call in ToolCall("Bash", "git status 2>&1"), ToolCall("Write", writes=(FileWrite("a.py", "x = 1"),)):
    subject = Subject(call, "/repo", "/repo")
    assert not tampers(subject, ["/kb"], "/home")
    guards = Guard(("git push -f",)), Guard(paths=("*.lock",)), Guard(content="TODO")
    assert not any(matches(guard, subject) for guard in guards)
print(*set(sys.modules) - before)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"tree_sitter", "regex", "dataclasses", "pathlib", "inspect"}.intersection(loaded)
