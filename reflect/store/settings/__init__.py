"""Layered settings: defaults < `reflect.toml` < `config.toml` < `REFLECT_*` < flags."""

from reflect.store.settings.load import load_settings
from reflect.store.settings.sections import Settings

__all__ = ["Settings", "load_settings"]
