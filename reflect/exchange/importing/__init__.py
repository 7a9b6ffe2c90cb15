"""Brings in what other tools have remembered: one way, and each thing once."""

from reflect.exchange.importing.importer import Imported, import_from

__all__ = ["Imported", "import_from"]
