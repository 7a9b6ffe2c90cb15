"""The keyword engines, and BM25 over their postings."""
