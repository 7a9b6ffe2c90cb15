"""On Windows, Gemini CLI runs its hooks in PowerShell."""

from reflect.hosts.wiring.command import Launcher, hook_program
from reflect.hosts.wiring.gemini import Gemini


def test_geminis_hook_is_quoted_for_powershell_and_is_known_again(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    program = r"C:\Users\Ann O'Neil’s $pc\reflect.exe"
    command = Gemini().shell_command(Launcher((program,), ("--kb", r"D:\my kb")))
    assert command == r"& 'C:\Users\Ann O''Neil’’s $pc\reflect.exe' 'hook' 'gemini' '--kb' 'D:\my kb'; exit 0"
    assert hook_program(command, "gemini") == [program]
    assert hook_program("& 'other.exe' 'hook' 'gemini'", "gemini") == []
