"""What the rule files already say of a lesson: the same, so that it is not said twice, or the opposite."""
