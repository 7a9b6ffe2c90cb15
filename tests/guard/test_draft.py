import pytest

from reflect.guard.correction.drafting import draft_guard
from reflect.model.call import FileWrite, ToolCall
from reflect.model.guard import Guard


def ran(*scripts):
    return [ToolCall("Bash", script) for script in scripts if script]


def wrote(path, added="x", removed=""):
    return [ToolCall("Edit", writes=(FileWrite(f"/repo/{path}", added, removed),))]


def test_the_calls_become_the_guards_examples():
    assert draft_guard("no, use uv", ran("cd app && pip install httpx", "ls"), ran("ls", "uv add httpx")) == Guard(
        commands=("pip install",), instead="uv add", catches=("pip install httpx",), allows=("uv add httpx",)
    )


@pytest.mark.parametrize(
    ("words", "before", "after", "command", "instead"),
    [
        ("No, don't use pip here. This repo uses uv.", "pip install httpx", "uv add httpx", "pip install", "uv add"),
        ("no, use uv", "python3 -m pip install httpx", "", "pip install", "uv"),
        ("no use uv", "pip install httpx", "uv add httpx", "pip install", "uv add"),
        ("Don’t use npm", "npm i zod", "pnpm add zod", "npm install", "pnpm add"),
        ("always use uv for tests", "pytest -q", "uv run pytest -q", "pytest", "uv run pytest"),
        ("never force push", "git push -f origin a", "git push origin a", "git push --force", "git push"),
        (
            "no force-pushing!",
            "git push -f",
            "git push --force-with-lease",
            "git push --force",
            "git push --force-with-lease",
        ),
        ("never push to main", "git push origin main", "", "git push origin main", None),
        ("don't use --no-verify", "git commit -nm 'a\nb'", "", "git commit --no-verify", None),
        ("never use sudo", "sudo apt install jq", "", "sudo", None),
        ("Nein, bitte immer ruff statt flake8", "flake8 .", "ruff check .", "flake8", "ruff check"),
        ("以后别用 npm，安装依赖一律用 pnpm", "", "", "npm", "pnpm"),
        ("never run `git push --force`", "", "", "git push --force", None),
        ("Never run git reset --hard.", "", "", "git reset --hard", None),
        ("use pnpm, not npm", "", "", "npm", "pnpm"),
        ("use `uv add` instead of `pip install`", "", "", "pip install", "uv add"),
    ],
)
def test_command_drafts(words, before, after, command, instead):
    guard = draft_guard(words, ran(before), ran(after))
    assert (*guard.commands, guard.instead, guard.action) == (command, instead, "watch")


@pytest.mark.parametrize(
    ("words", "before", "glob"),
    [
        ("don't edit the generated files", wrote("src/generated/x.ts"), "src/generated/**"),
        ("never touch generated code", wrote("src/api.gen.ts"), "*.gen.ts"),
        ("Do not modify the lock file by hand", wrote("web/pnpm-lock.yaml"), "pnpm-lock.yaml"),
        ("never edit that file", ran("sed -i s/a/b/ db/schema.rb"), "db/schema.rb"),
        ("leave it; never edit .snap files", [], "*.snap"),
        ("never edit `vendor/`", [], "vendor/"),
    ],
)
def test_path_drafts(words, before, glob):
    guard = draft_guard(words, before, [], "/repo")
    assert (*guard.paths, guard.content) == (glob, None)


@pytest.mark.parametrize(
    ("words", "path", "line", "content", "glob"),
    [
        ("no console.log", "a.ts", "console.log(user)", r"\bconsole\.log\b", "*.{js,jsx,ts,tsx,mjs,cjs}"),
        ("don't use print statements, use the logger", "a.py", "print(user)", r"\bprint\(", "*.py"),
        ("never call `.unwrap()`", "a.rs", "x.unwrap()", r"\.unwrap\(", "*.rs"),
    ],
)
def test_content_drafts(words, path, line, content, glob):
    guard = draft_guard(words, wrote(path, f"a\n  {line}\n"), [], "/repo")
    assert guard == Guard(paths=(glob,), content=content, catches=(line,))


@pytest.mark.parametrize(
    ("words", "before"),
    [
        ("no, show me the diff first", ran("git commit -m x")),
        ("don't use git", ran("git status")),
        ("never run `python`", []),
        ("no, use uv", ran("python app.py")),
        ("use uv", ran("uv pip install x")),
        ("don't push before the tests pass", ran("git push")),
        ("don't forget to push", ran("git push")),
        ("you used pip instead of uv", ran("pip install x")),
        ("why not pip?", ran("pip install x")),
        ("should we use pnpm?", ran("npm install")),
        ("don't use pnpm for this one package", ran("npm install")),
        ("I did not run npm install", ran("npm install")),
        ("use tabs, not spaces", ran("make")),
        ("don't edit existing migrations", wrote("db/migrations/1.sql")),
        ("don't edit the generated files", wrote("src/app.ts")),
        ("don't change that", wrote("src/app.ts")),
        ("no os.system", wrote("a.py", "os.system(b)", "os.system(a)")),
        ("", []),
    ],
)
def test_no_guard_is_better_than_a_wrong_one(words, before):
    assert draft_guard(words, before, [], "/repo") is None


def test_the_bare_program_is_not_offered_in_place_of_one_of_its_commands():
    guard = draft_guard("Never run git push --force. Always use git push --force-with-lease.", (), ())
    assert (*guard.commands, guard.instead) == ("git push --force", None)
