"""Who may see and change what. Every front door that serves other people goes through `CallerView`."""

from reflect.kb.access.caller import OWNER, ROLES, Caller, Forbidden, require_name
from reflect.kb.access.view import CallerView

__all__ = ["OWNER", "ROLES", "Caller", "CallerView", "Forbidden", "require_name"]
