import pytest

from tests.exchange.test_usage import session
from tests.guard.scenes import PROJECT, enter_shop, pattern
from tests.support.manual import commands, python_blocks
from tests.support.product import run, write


@pytest.fixture(autouse=True)
def shop(home, monkeypatch):
    shop = enter_shop(home, monkeypatch)
    pattern(guard="", head=f"project: {PROJECT}")
    write(shop / "README.md", "# Shop\n\nIt sells hats.\n")
    write(shop / "docs/deploy.md", "# Deploying\n\nPush a tag.\n")
    write(home / ".claude/CLAUDE.md", "- Keep commits small.\n")
    return shop


def test_the_commands_do_what_the_page_says(home):
    pattern("p-british", guard="", text="# Answer in British English")
    write(home / "notes/corrections.md", "- Never push to main.\n")
    session(home, "first", "08")
    run("learn", "--all")
    expected = [
        "Wrote CLAUDE.md",
        "Wrote .cursor/rules/reflect.mdc",
        "Wrote ~/.claude/CLAUDE.md",
        "Removed CLAUDE.md",
        "Keep commits small.",
        "Imported 1 note",
        "Imported 1 note",
        "2 files",
        "opus",
    ]
    for arguments, shown in zip(commands("exchange"), expected, strict=True):
        assert shown in run(*arguments).stdout, arguments


def test_the_python_example_runs(capsys):
    (block,) = python_blocks("exchange")
    exec(block, {})
    printed = capsys.readouterr().out
    assert "+- Use uv, not pip." in printed
    assert "'calls': 0" in printed
