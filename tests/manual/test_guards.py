import pytest

from tests.guard.scenes import enter_shop, pattern, teach_uv
from tests.support.manual import commands, python_blocks, text_of
from tests.support.product import git, run, run_json, write


@pytest.fixture
def shop(home, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-07-01T12:00:00Z")
    return enter_shop(home, monkeypatch)


def test_the_commands_do_what_the_page_says(shop):
    lesson = teach_uv(shop)["id"]
    write(shop / "kb/reflect.toml", "format = 1\n")
    pattern("p-todo", "content: TODO, action: block", root=shop / "kb", text="# No TODO")
    git(shop, "update-ref", "refs/remotes/origin/main", "HEAD")
    write(shop / "a.py", "# TODO\n")
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Add a note to self")
    expected = [
        (0, "not accepted yet"),
        (0, "You objected to 1."),
        (0, "will block on running `pip install`"),
        (1, "instead: uv add"),
        (0, "Repeated corrections per 100 turns"),
        (0, "will warn on writing `uv.lock`"),
        (0, "instead: uv lock"),
        (0, "will warn on finishing a turn after a change to `*.py`, unless `make test` has passed"),
        (0, "missing: run `make test`"),
        (0, "is snoozed until"),
        (0, "is awake"),
        (0, "is advice"),
        (0, '"week": "2026-06-08"'),
        (0, "left out until `reflect trust`"),
        (1, "a.py:1"),
    ]
    for arguments, (code, shown) in zip(commands("guards", ID=lesson), expected, strict=True):
        assert shown in run(*arguments, code=code).output, arguments


@pytest.mark.usefixtures("shop")
def test_the_example_guard_passes_its_own_examples_and_blocks_from_python(capsys):
    guard = text_of("guards").split("```yaml\n")[1].partition("```")[0]
    pattern(guard="", head=guard)
    assert run_json("check") == []
    (block,) = python_blocks("guards")
    exec(block, {})
    assert capsys.readouterr().out == "block\nUse uv, not pip 0 0\n"
