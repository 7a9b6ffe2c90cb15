"""Embedding and reranking models, local or behind an API."""
