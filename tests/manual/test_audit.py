import re

import pytest

from tests.reports.auditing import bash, commit, edit, session
from tests.support.manual import commands, python_blocks, text_of
from tests.support.product import repository, run

RULES = """\
# Shop

It sells hats. The entry point is `src/server.py`.

## Never
- Use `--amend`
- Run `terraform destroy`

## Before every commit
```sh
make lint
```

## Pull requests
- When opening a PR, always link the design document.
- Keep each one about one thing.
"""


@pytest.fixture(autouse=True)
def shop(no_vectors, home, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-04-01T00:00:00Z")
    monkeypatch.setenv("COLUMNS", "110")
    monkeypatch.chdir(shop := repository(home / "shop", "git@github.com:acme/shop.git"))
    commit(shop, "2026-02-01", CLAUDE_md=RULES, src__server_py="")
    commit(shop, "2026-02-20", src__server_py=None, src__app_py="")
    for day in range(1, 13):
        steps = [edit("src/app.py"), bash("make lint"), bash("git commit -am 'Fix the cart'")]
        steps += [bash("git commit --amend --no-edit")] * (day % 4 == 3)
        steps += ["You forgot to link the design document again."] * (day in (5, 9))
        steps += ["Make sure to update the German changelog."] * (day in (2, 6, 10))
        session(shop, f"2026-03-{day:02}", *steps)


def test_the_commands_print_what_the_page_shows():
    whole, one, guard = commands("audit")
    shown = re.search(r"(?ms)^\$ reflect audit\n(.*?)^```", text_of("audit"))[1]
    assert run(*whole, code=1).stdout == shown
    assert run(*one, code=1).stdout.count(".jsonl:") == 3
    assert run(*guard).stdout.startswith("Blocks running `git commit --amend`.")


def test_the_python_example_runs(capsys):
    (block,) = python_blocks("audit")
    exec(block, {})
    assert capsys.readouterr().out == "CLAUDE.md:6 3 15\n"
