"""Query, plan, retrievers, fusion, budget."""
