"""Brings in what other tools have remembered: one way, and each thing once."""

from reflect.exchange.importing.importer import SOURCES, Imported, import_from

__all__ = ["SOURCES", "Imported", "import_from"]
