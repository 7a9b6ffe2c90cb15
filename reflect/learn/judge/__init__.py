"""The judge: an LLM, or the person's agent, reads a project's sessions in order with a notebook of its lessons."""
