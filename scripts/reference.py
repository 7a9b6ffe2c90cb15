"""Writes docs/commands.md and docs/api.md from the code: `make docs`."""

import inspect
import re
from collections.abc import Iterator

import click
import griffe

from reflect.cli.options import SECTIONS
from scripts import offered

_GENERATED = "<!-- Written by `make docs`. Edit the code, not this page. -->"
_COMMON = {"--kb": "", "--json": "Print JSON.", "--dry-run": "Print the diff, and change nothing."}
"""Options that the page explains once, with the help text that they usually have."""

_COMMANDS = f"""{_GENERATED}
# Commands

`--kb PATH` names the knowledge base, before or after any command's name. `--json` prints JSON. `--dry-run` prints the
diff and changes nothing. Data goes to stdout, and progress and warnings to stderr. The exit code is 0 on success,
1 on a failure or a finding, and 2 on wrong usage. `reflect --help` shows the commands of daily use, `reflect help`
lists all, and `reflect COMMAND --help` adds examples.
"""
_API = f"""{_GENERATED}
# Python reference

[The Python API](python.md) is the guide. What this page lists keeps working in later releases, or the changelog gives
the upgrade step. Any other name in the package is internal, with or without an underscore.

`from reflect import …` gives `KnowledgeBase`, the conversations, `Note`, `Hit`, `Recall`, `Task`, their asynchronous
counterparts and the errors. You get the other classes from those, and do not construct them.
"""


def command_page() -> str:
    found = dict(offered.commands())
    parts = [_COMMANDS, *_command("reflect", found.pop("reflect"))]
    for section in SECTIONS:
        parts.append(f"## {section}\n")
        for name, command in found.items():
            top = found.get(" ".join(name.split()[:2]))
            if top and top.section == section:
                parts += _command(name, command)
    return "\n".join(parts)


def _command(name: str, command: click.Command) -> Iterator[str]:
    context = click.Context(command)
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    common = [each for each in options if each.opts[0] == "--kb" or _COMMON.get(each.opts[0]) == each.help]
    usage = [name, *(piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]")]
    usage += [f"[{each.opts[0]}]" for each in common if each.opts[0] != "--kb"]
    if name != "reflect":
        yield f"### {name.removeprefix('reflect ')}\n"
    yield f"`{' '.join(usage)}`\n"
    yield inspect.cleandoc(command.help or "").replace("\b\n", "") + "\n"
    if rows := [each.get_help_record(context) for each in options if each not in common]:
        yield _table(
            "Option", [(f"`{flags}`", re.sub(r"\s*\[[^\]]*x[<>]=?[^\]]*\]$", "", text)) for flags, text in rows]
        )


def api_page() -> str:
    parts = [_API]
    for found, members in offered.classes():
        parts += [f"## {found.name}\n", f"{_said(found)}\n"]
        fields = [member for member in members if member.is_attribute]
        if plain := [_typed(each) for each in fields if not each.docstring]:
            parts.append(f"Attributes: {', '.join(plain)}.\n")
        if explained := [(_typed(each), _said(each)) for each in fields if each.docstring]:
            parts.append(_table("Attribute", explained))
        for method in (member for member in members if member.is_function):
            name = {"__init__": found.name, "__call__": "talk"}.get(method.name, method.name)
            signature = method.signature(name=name, return_type=method.name != "__init__")
            waited = "async " if "async" in method.labels else ""
            parts.append(f"**`{waited}{signature}`**\n")
            parts += [f"{_said(method)}\n"] if method.docstring else []
    parts.append("## Functions\n")
    for name, function in offered.functions().items():
        parts += [f"**`{function.signature(name=name)}`**\n", f"{_said(function)}\n"]
    return "\n".join(parts)


def _typed(field: griffe.Attribute) -> str:
    return f"`{field.name}`" if str(field.annotation) in ("None", "Final") else f"`{field.name}: {field.annotation}`"


def _said(found: griffe.Object) -> str:
    return found.docstring.value if found.docstring else ""


def _table(heading: str, rows: list[tuple[str, str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    return f"| {heading} | Meaning |\n|---|---|\n" + "".join(f"| {name} | {meaning} |\n" for name, meaning in cells)


PAGES = {"docs/commands.md": command_page, "docs/api.md": api_page}

if __name__ == "__main__":
    for path, write in PAGES.items():
        (offered.ROOT / path).write_text(write(), encoding="utf-8")
