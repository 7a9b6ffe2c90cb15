"""Which commands there are, and where, so that running one imports no other."""

MODULES = {
    "notes.search": ("recall", "ask", "timeline", "last"),
    "notes.writing": ("remember", "correct", "forget", "undo"),
    "notes.reading": ("list", "show", "log"),
    "notes.why": ("why", "trace"),
    "notes.entity": ("entity", "graph"),
    "notes.project": ("project",),
    "notes.tier": ("tier",),
    "learning.learn": ("learn", "read"),
    "learning.review": ("review", "accept", "pending"),
    "learning.audit": ("audit",),
    "learning.exchange": ("export", "import", "ingest"),
    "agents.install": ("install", "uninstall"),
    "agents.endpoints": ("hook", "mcp", "work"),
    "agents.task": ("task",),
    "agents.usage": ("usage",),
    "agents.guard": ("guard",),
    "agents.stats": ("stats",),
    "teams.sharing": ("sync", "share", "trust"),
    "teams.crew": ("crew", "discover"),
    "teams.mount": ("mount",),
    "teams.serve": ("serve", "ui"),
    "teams.token": ("token",),
    "teams.hindsight": ("hindsight",),
    "maintenance.setup": ("init", "config", "completion"),
    "maintenance.doctor": ("doctor", "check"),
    "maintenance.upkeep": ("upkeep", "index", "watch"),
    "maintenance.purge": ("purge",),
    "maintenance.eval": ("eval", "compare", "pilot"),
    "maintenance.help": ("help",),
}
"""Each module under `reflect.cli`, with the commands that it defines."""
MODULE_OF = {name: module for module, names in MODULES.items() for name in names}

EVERYDAY = {
    "audit": "Show which rules of your CLAUDE.md or AGENTS.md get broken.",
    "learn": "Learn from this project's new sessions. The default command.",
    "review": "Accept or reject the lessons, skills and guards that wait.",
    "recall": "Search the notes, and what past sessions found.",
    "last": "Show where the latest sessions ended, and what was left open.",
    "remember": "Add a memory.",
    "why": "Show a note's evidence, history and use.",
    "forget": "Drop a note that is wrong.",
    "guard": "List, set and snooze the checks on an agent's calls.",
    "stats": "Show whether each lesson worked.",
    "export": "Write accepted lessons into AGENTS.md, CLAUDE.md and the like.",
    "install": "Wire up your agents.",
    "doctor": "Check the installation.",
}
"""What `reflect --help` shows. It must fit 24 lines of 80 columns."""
