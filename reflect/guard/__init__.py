"""A tool call and the guards in force give a verdict."""
