"""What is put in front of an agent unasked: chosen, worded and kept within a budget."""
