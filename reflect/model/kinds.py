"""The kinds of note, and the folder of each. It imports nothing, so that a hook's scan can use it."""

FOLDERS = {
    "memory": "memories",
    "episode": "episodes",
    "correction": "corrections",
    "pattern": "patterns",
    "skill": "skills",
    "knowledge": "knowledge",
    "task": "tasks",
    "discovery": "discoveries",
}
