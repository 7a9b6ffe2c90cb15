import subprocess
import sys

import pytest

from reflect.hosts.calls import normalise_call
from reflect.model.call import FileWrite, ToolCall

PATCH = """*** Begin Patch
*** Add File: NOTES.md
+Use uv.
*** Update File: old name.py
*** Move to: new.py
@@ def main():
 kept
-print(1)
+log(1)
*** End of File
*** Delete File: gone.txt
*** End Patch"""
PATCHED = (
    FileWrite("NOTES.md", "Use uv.\n"),
    FileWrite("old name.py"),
    FileWrite("new.py", "log(1)\n", "print(1)\n"),
    FileWrite("gone.txt"),
)


@pytest.mark.parametrize(
    ("name", "arguments", "script"),
    [
        ("Bash", {"command": "pip install x", "description": "Install"}, "pip install x"),
        ("run_shell_command", {"command": "pip install x"}, "pip install x"),
        ("exec_command", '{"cmd": "pip install x"}', "pip install x"),
        ("shell", {"command": ["/bin/bash", "-lc", "cd a && pip install x"]}, "cd a && pip install x"),
        ("shell", {"command": ["pwsh.exe", "-NoProfile", "-Command", "pip install x"]}, "pip install x"),
        ("shell", {"command": ["git", "commit", "-m", "it's; pip install"]}, "git commit -m 'it'\\''s; pip install'"),
        ("shell", {"command": ["bash", "run.sh", "-c", "x"]}, "bash run.sh -c x"),
        ("shell", "{ ls; }", "{ ls; }"),
        ("run_commands", {"commands": ["ls", {"command": "pip", "args": ["install", "x"]}]}, "ls\npip install x"),
        ("terminal", {"command": "ls"}, "ls"),
        ("Shell", None, None),
        ("Bash", {"command": 7}, None),
        ("mcp__db__query", {"command": "drop table", "path": "a"}, None),
        ("Read", {"file_path": "a.py"}, None),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, None),
    ],
)
def test_only_shell_tools_give_a_script(name, arguments, script):
    assert normalise_call(name, arguments, "c1") == ToolCall(name, script, (), "c1")


@pytest.mark.parametrize(
    ("name", "arguments", "changes"),
    [
        ("Write", {"file_path": "a", "content": "new"}, [("new", "")]),
        ("Write", {"path": "a", "contents": "new"}, [("new", "")]),
        ("create", '{"path": "a", "file_text": "new"}', [("new", "")]),
        ("NotebookEdit", {"notebook_path": "a", "new_source": "new"}, [("new", "")]),
        ("replace", {"file_path": "a", "old_string": "old", "new_string": "new"}, [("new", "old")]),
        ("edit", {"filePath": "a", "oldString": "old", "newString": "new"}, [("new", "old")]),
        ("edit", {"path": "a", "old_str": "old", "new_str": "new"}, [("new", "old")]),
        ("editor", {"path": "a", "old_text": "old", "new_text": "new"}, [("new", "old")]),
        ("patch", {"mode": "replace", "path": "a", "old_string": "old", "new_string": "new"}, [("new", "old")]),
        ("Delete", {"path": "a"}, [("", "")]),
        (
            "MultiEdit",
            {"file_path": "a", "edits": [{"old_string": "1", "new_string": "2"}, {"old_string": "3"}]},
            [("2", "1"), ("", "3")],
        ),
        (
            "replace_in_file",
            {"path": "a", "diff": "------- SEARCH\nold\n=======\nnew\n+++++++ REPLACE"},
            [("new\n", "old\n")],
        ),
    ],
)
def test_file_tools_give_their_writes(name, arguments, changes):
    assert normalise_call(name, arguments) == ToolCall(name, None, tuple(FileWrite("a", *pair) for pair in changes))


@pytest.mark.parametrize("arguments", [PATCH, {"command": PATCH}, {"input": PATCH}, {"patchText": PATCH}])
def test_a_patch_names_every_file_that_it_touches(arguments):
    assert normalise_call("apply_patch", arguments) == ToolCall("apply_patch", None, PATCHED)


def test_a_patch_in_a_script_counts_only_when_it_is_applied():
    assert normalise_call("Bash", {"command": f"cd a && apply_patch <<'P'\n{PATCH}\nP\n-x"}).writes == PATCHED
    assert normalise_call("shell", {"command": ["apply_patch", PATCH]}).writes == PATCHED
    assert normalise_call("Bash", {"command": f"cat <<'P'\n{PATCH}\nP"}).writes == ()


def test_importing_it_loads_nothing_heavy():
    script = "import sys, reflect.hosts.calls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dataclasses", "msgspec", "sqlite3", "reflect.hosts.transcripts"}.intersection(loaded)
