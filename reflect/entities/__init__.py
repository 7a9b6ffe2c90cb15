"""The people, systems and things that notes are about."""
