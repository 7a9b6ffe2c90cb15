"""One repository is one project: which one a session belongs to, also when its folder is gone or renamed."""
