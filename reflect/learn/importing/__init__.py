"""Brings in what other tools have remembered: one way, and each thing once."""

from reflect.learn.importing.importer import SOURCES, Imported, import_from

__all__ = ["SOURCES", "Imported", "import_from"]
