"""The public interface as plain data, and what one version of it would break for a program written against another.

Each entry (a method, command, route, tool or setting) `offers` things that a caller may rely on, and `requires` things
that a caller must give. A later release may offer more and require less, and nothing else.
"""

from collections.abc import Iterable, Iterator

import click
import griffe

import reflect
from reflect.store.settings import Settings
from scripts import offered

Entry = dict[str, list[str]]
_RUN_BY_HOSTS = ("reflect", "reflect hook", "reflect mcp")
"""`reflect install` writes these into hosts' settings and its skill, with the hidden `--home`."""


def describe() -> dict[str, Entry]:
    return dict(sorted([*_python(), *_commands(), *_routes(), *_tools(), *_settings()]))


def breaks(released: dict[str, Entry], now: dict[str, Entry]) -> list[str]:
    found = [f"{name} is gone" for name in released if name not in now]
    for name in released.keys() & now.keys():
        old, new = released[name], now[name]
        found += [f"{name} no longer offers {each}" for each in old["offers"] if each not in new["offers"]]
        found += [f"{name} now requires {each}" for each in new["requires"] if each not in old["requires"]]
    return sorted(found)


def _entry(offers: Iterable[str] = (), requires: Iterable[str] = ()) -> Entry:
    return {"offers": sorted(set(offers)), "requires": sorted(set(requires))}


def _python() -> Iterator[tuple[str, Entry]]:
    yield "python reflect", _entry(name for name in reflect.__all__ if getattr(reflect, name))
    for found, members in offered.classes():
        yield f"python {found.name}", _entry(member.name for member in members)
        for method in (member for member in members if member.is_function):
            yield f"python {found.name}.{method.name}", _parameters(method)
    for name, function in offered.functions().items():
        yield f"python {name}", _parameters(function)
    awaited = reflect.AsyncKnowledgeBase(offered.ROOT / "kb")
    faces = {"kb": awaited, "kb.tasks": awaited.tasks, "kb.entities": awaited.entities, "kb.upkeep": awaited.upkeep}
    documented = {member.name for _, members in offered.classes() for member in members} - {"__init__", "__call__"}
    for name, face in faces.items():
        yield f"python awaited {name}", _entry(documented.intersection(dir(face)))


def _parameters(method: griffe.Function) -> Entry:
    kinds, offers, requires = griffe.ParameterKind, [], []
    for place, each in enumerate((each for each in method.parameters if each.name != "self"), start=1):
        if each.kind in (kinds.var_positional, kinds.var_keyword):
            offers.append("*" if each.kind is kinds.var_positional else "**")
            continue
        offers.append(each.name)
        if each.kind is not kinds.keyword_only:
            offers.append(f"{each.name} in place {place}")
        if each.default is None:
            requires.append(each.name)
        else:
            offers.append(f"{each.name}={each.default}")
    return _entry(offers, requires)


def _commands() -> Iterator[tuple[str, Entry]]:
    for name, command in offered.commands():
        offers, requires = [], []
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for each in command.params:
            if getattr(each, "hidden", False) and name not in _RUN_BY_HOSTS:
                continue
            if each in arguments:
                spellings = [f"argument {arguments.index(each) + 1}"]
            else:
                spellings = [flag if each.is_flag else f"{flag} VALUE" for flag in (*each.opts, *each.secondary_opts)]
            offers += spellings
            offers += [f"{spellings[0]} repeated"] if each.multiple or each.nargs == -1 else []
            offers += [f"{spellings[0]}: {choice}" for choice in getattr(each.type, "choices", ())]
            requires += spellings[:1] if each.required else []
        yield f"command {name}", _entry(offers, requires)


def _routes() -> Iterator[tuple[str, Entry]]:
    document = offered.openapi()

    def schema_of(part: dict) -> dict:
        schema = part.get("content", {}).get("application/json", {}).get("schema", {})
        schema = schema.get("items", schema)
        return document["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    for path, methods in document["paths"].items():
        for method, route in methods.items():
            given = {f"{each['in']} {each['name']}": each.get("required") for each in route.get("parameters", ())}
            body = schema_of(route.get("requestBody", {}))
            given |= {f"body {name}": name in body.get("required", ()) for name in body.get("properties", ())}
            answered = [
                f"answer {status} {name}"
                for status, reply in route["responses"].items()
                if status.startswith("2")
                for name in schema_of(reply).get("properties", ())
            ]
            yield f"route {method.upper()} {path}", _entry([*given, *answered], (n for n in given if given[n]))


def _tools() -> Iterator[tuple[str, Entry]]:
    for tool in offered.mcp_tools():
        yield f"tool {tool.name}", _entry(tool.input_schema["properties"], tool.input_schema.get("required", ()))


def _settings() -> Iterator[tuple[str, Entry]]:
    for name, (section, attribute) in Settings().slots().items():
        shared = ["shared"] if attribute in section.shareable else []
        yield f"setting {name}", _entry([*section.choices.get(attribute, ()), *shared])
