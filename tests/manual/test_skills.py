"""The commands of docs/skills.md, in order, on the example releases."""

import re

from tests.support.manual import ROOT, commands, text_of
from tests.support.product import repository, run, write


def test_a_routine_becomes_an_exported_skill(no_vectors, kb, home, monkeypatch):
    monkeypatch.chdir(shop := repository(home / "shop"))
    for file in (ROOT / "examples/releases").iterdir():
        write(home / "releases" / file.name, file.read_text().replace("/home/dev/shop", str(shop)))
    printed = "".join(run(*command).stdout for command in commands("skills"))
    shown = "".join(re.findall(r"(?s)```console\n(.*?)```", text_of("skills"))).splitlines()
    assert [line for line in shown if not line.startswith("$") and line not in printed] == []
    steps = re.search(r"(?s)```markdown\n(.*?)```", text_of("skills"))[1]
    assert steps in (shop / ".claude/skills/release/SKILL.md").read_text()
