"""Drafts guards from the wording of rules, with a judge or without, and vets them by their replay."""
