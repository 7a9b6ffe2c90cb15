"""The vector stores, and keeping them filled."""
