"""What the web page shows beyond the HTTP API.

A function that takes a `CallerView` gives only what that caller may see. One that takes the `Workspace` covers
everybody's notes and this machine's sessions, and is for an admin or the person at this machine.
"""
