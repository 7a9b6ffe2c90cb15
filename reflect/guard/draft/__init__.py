"""Drafts a guard from a lesson's words and the calls around them."""
