import json
import re

from tests.hook.hooking import context, git_alone, send, worked_off
from tests.support.manual import commands, text_of
from tests.support.product import repository, run, write


def test_the_commands_wire_a_host_up_and_take_it_out_again(no_vectors, kb, home, tmp_path, monkeypatch):
    monkeypatch.chdir(shop := repository(tmp_path / "shop"))
    monkeypatch.setenv("PATH", git_alone(tmp_path / "bin"))
    (home / ".codex").mkdir()
    preview, install, in_project, doctor, out_of_project, uninstall, _ = commands("hosts")

    assert f"+++ {home}/.codex/hooks.json" in run(*preview).stdout
    assert list((home / ".codex").iterdir()) == []
    assert run(*install).stdout.startswith("codex: installed")
    assert str(shop / ".gemini/settings.json") in run(*in_project).stdout
    assert "hooks installed (user), not approved, never fired" in run(*doctor).stdout
    assert run(*out_of_project).stdout.startswith("gemini: removed")
    assert run(*uninstall).stdout.startswith("codex: removed")
    assert (list((home / ".codex").iterdir()), (shop / ".gemini").exists()) == ([], False)


def test_a_hook_can_be_tried_by_hand(no_vectors, kb, monkeypatch):
    monkeypatch.setenv("REFLECT_HOOK_SECONDS", "60")
    write(kb.root / "memories/fridays.md", "---\nimportant: true\n---\nNever deploy on Fridays.\n")
    *arguments, _, name = commands("hosts")[-1]
    [event] = re.findall(rf"`(.+?)` as `{name}`", text_of("hosts"))
    assert "Never deploy on Fridays." in context(send(json.loads(event), *arguments))
    worked_off()
