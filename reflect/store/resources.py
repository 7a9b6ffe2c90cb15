"""The schemas and templates that ship with the package."""

import json
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

_PACKAGE = Path(__file__).resolve().parent.parent


def resource_folder(name: str) -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


@cache
def _template(name: str) -> Template:
    return Template((resource_folder("templates") / name).read_text(encoding="utf-8"))


def fill(template: str, /, **values: str) -> str:
    """A file of templates/ with its `$names` filled in."""
    return _template(template).substitute(values).strip() + "\n"


@cache
def schema(name: str) -> dict[str, Any]:
    """The JSON Schema of a `note`, a `skill` or a `ledger` line."""
    return dict(json.loads((resource_folder("schemas") / f"{name}.schema.json").read_bytes()))


@cache
def _validator(name: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(schema(name))


def violations(name: str, value: object) -> list[str]:
    """Where a value breaks the named schema."""
    errors = _validator(name).iter_errors(value)
    return [": ".join([*map(str, error.absolute_path), error.message]) for error in errors]
