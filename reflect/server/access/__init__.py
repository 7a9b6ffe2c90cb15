"""Who may see and change what. Every front door that serves other people goes through `CallerView`."""

from reflect.server.access.caller import OWNER, ROLES, Caller, Forbidden, require_name
from reflect.server.access.view import CallerView, Observers

__all__ = ["OWNER", "ROLES", "Caller", "CallerView", "Forbidden", "Observers", "require_name"]
