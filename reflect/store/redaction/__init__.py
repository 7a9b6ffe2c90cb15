"""Keeps secrets and `<private>` text out of all that is stored or sent."""
