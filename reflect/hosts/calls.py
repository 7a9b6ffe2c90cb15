"""Any host's tool call, from a hook or a transcript, as a `ToolCall`. The tool hook imports this: keep it light."""

import json
import re
from typing import Any

from reflect.model.call import FileWrite, ToolCall

# Tool and argument names are compared in lower case without underscores: hosts spell the same word every way.
_SHELL_TOOLS = frozenset(
    {
        *("bash", "sh", "powershell", "shell", "terminal", "runshellcommand", "shellcommand", "execcommand"),
        *("localshell", "container.exec", "runcommands", "executecommand", "runterminalcmd", "runinterminal"),
        *("monitor", "runcommand", "executebash", "executeshellcommand", "startprocess", "executeterminalcommand"),
    }
)
_WRITE_TOOLS = frozenset(
    {
        *("write", "writefile", "writetofile", "create", "createfile", "delete", "deletefile"),
        *("edit", "editfile", "editor", "multiedit", "notebookedit", "patch", "applypatch"),
        *("replace", "strreplace", "searchreplace", "replaceinfile", "replacestringinfile"),
        *("strreplaceeditor", "strreplacebasededittool", "multireplacestringinfile", "inserteditintofile"),
    }
)
_READ_TOOLS = frozenset({"read", "readfile", "readfiles", "readmanyfiles", "view", "viewfile", "notebookread"})
_PATH = ("filepath", "path", "notebookpath", "targetfile", "absolutepath")
_ADDED = (
    "content",
    "contents",
    "filetext",
    "newstring",
    "newstr",
    "newtext",
    "newsource",
    "inserttext",
    "codeedit",
    "code",
)
_REMOVED = ("oldstring", "oldstr", "oldtext")
_FOLDER = ("dirpath", "workdir", "cwd", "directory", "workingdirectory")
# The tools that start a skill or a sub-agent, and the arguments that name it.
_STARTING_TOOLS = frozenset({"skill", "slashcommand", "activateskill", "task", "agent", "spawnagent", "invokeagent"})
_STARTED = ("skill", "subagenttype", "agenttype", "agentname", "command", "name")
_PATCH = ("command", "input", "patch", "patchtext")

# Patterns stay strings: `re` compiles them on first use, and most calls need none.
_PATCH_HEADER = r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+)"
_RUNS_PATCH = r"(?m)(?:^|[;&|])[ \t]*apply_?patch\s"
# A block that is never closed matches too, without its groups, so that the search ends there.
_SEARCH_AND_REPLACE = r"(?ms)^[-<]{3,} SEARCH\n(?:(?>(.*?)^={3,}\n)(.*?)^[+>]{3,} REPLACE|.*)"
_SHELL_PROGRAM = r"(?i)(?:.*[/\\])?(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|cmd)(?:\.exe)?"
_SCRIPT_FLAG = r"(?i)-[a-z]*c|-command|/c"


def normalise_call(name: str, arguments: object, call_id: str | None = None) -> ToolCall:
    """`arguments` may be an object, the JSON text of one, or the bare script or patch."""
    tool = _fold(name.removeprefix("functions."))
    if tool in _SHELL_TOOLS or _is_shell_of_a_server(name):
        fields = _fields(arguments)
        script = _script(fields)
        patched = script and "*** Begin Patch" in script and re.search(_RUNS_PATCH, script)
        writes = _patch_writes(script) if script and patched else ()
        return ToolCall(name, script, writes, call_id, folder=_first_text(fields, _FOLDER) or None)
    if tool in _WRITE_TOOLS:
        return ToolCall(name, None, _writes(_fields(arguments)), call_id)
    if tool in _STARTING_TOOLS:
        started = _first_text(_fields(arguments), _STARTED).lstrip("/").split()
        return ToolCall(name, id=call_id, starts=started[0] if started else "general-purpose")
    return ToolCall(name, id=call_id)


def files_read(name: str, arguments: object) -> tuple[str, ...]:
    """Those that a tool for reading names, as the host gave them."""
    tool = _fold(name.removeprefix("functions."))
    fields = _fields(arguments) if tool in _READ_TOOLS or tool in _WRITE_TOOLS else {}
    if tool not in _READ_TOOLS and fields.get("command") != "view":
        return ()
    several = next((value for key in ("paths", "include") if isinstance(value := fields.get(key), list)), [])
    return tuple(path for path in (_first_text(fields, _PATH), *several) if path and isinstance(path, str))


def _is_shell_of_a_server(name: str) -> bool:
    """An MCP server's own shell tool, such as `mcp__ide__run_command`. A `terminal` or `monitor` may be anything."""
    tool = _fold(name.rpartition("__")[2])
    return name.startswith("mcp__") and tool in _SHELL_TOOLS and tool not in ("monitor", "terminal")


def _fold(name: str) -> str:
    return name.lower().replace("_", "")


def _fields(arguments: object) -> dict[str, Any]:
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):  # A shell script may open with a brace too.
            return {"command": arguments}
    if isinstance(arguments, dict):
        return {_fold(str(key)): value for key, value in arguments.items()}
    return {"command": arguments}


def _first_text(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    return next((value for name in names if isinstance(value := fields.get(name), str)), "")


def _script(fields: dict[str, Any]) -> str | None:
    commands = fields.get("commands")
    if isinstance(commands, list):
        return "\n".join(filter(None, (_command(_fields(command)) for command in commands))) or None
    return _command(fields)


def _command(fields: dict[str, Any]) -> str | None:
    command = fields.get("command") or fields.get("cmd") or _first_text(fields, ("commands",)) or None
    if isinstance(command, str) and isinstance(fields.get("args"), list):
        command = [command, *fields["args"]]
    if isinstance(command, list):
        return _argv_script([str(word) for word in command if not isinstance(word, dict | list)]) or None
    return command if isinstance(command, str) else None


def _argv_script(argv: list[str]) -> str:
    if len(argv) > 2 and re.fullmatch(_SHELL_PROGRAM, argv[0]):
        for position, flag in enumerate(argv[1:-1], start=1):
            if re.fullmatch(_SCRIPT_FLAG, flag):
                return argv[position + 1]
            if not flag.startswith(("-", "/")):
                break
    return " ".join(
        word if re.fullmatch(r"[\w@%+=:,./-]+", word) else "'" + word.replace("'", "'\\''") + "'" for word in argv
    )


def _writes(fields: dict[str, Any]) -> tuple[FileWrite, ...]:
    if isinstance(replacements := fields.get("replacements"), list):
        return tuple(write for each in replacements if isinstance(each, dict) for write in _writes(_fields(each)))
    path = _first_text(fields, _PATH)
    if not path:
        return _patch_writes(_first_text(fields, _PATCH))
    if fields.get("command") == "view":
        return ()
    diff = _first_text(fields, ("diff",))
    if diff and (blocks := [block for block in re.finditer(_SEARCH_AND_REPLACE, diff) if block[2] is not None]):
        return tuple(FileWrite(path, added=block[2], removed=block[1]) for block in blocks)
    edits = fields.get("edits")
    parts = [_fields(edit) for edit in edits] if isinstance(edits, list) and edits else [fields]
    return tuple(FileWrite(path, _first_text(part, _ADDED), _first_text(part, _REMOVED)) for part in parts)


def _patch_writes(patch: str) -> tuple[FileWrite, ...]:
    """A move writes both paths: the old one goes, and the new one gets the changed lines."""
    files: list[tuple[str, list[str], list[str]]] = []
    inside = False
    for line in patch.replace("\r\n", "\n").split("\n"):
        if line.startswith("*** "):
            if header := re.match(_PATCH_HEADER, line):
                files.append((header[1].strip(), [], []))
            inside = bool(header) or (inside and not line.startswith("*** End Patch"))
        elif inside and line.startswith(("+", "-")):
            _, added, removed = files[-1]
            (added if line[0] == "+" else removed).append(line[1:] + "\n")
    return tuple(FileWrite(path, "".join(added), "".join(removed)) for path, added, removed in files)
