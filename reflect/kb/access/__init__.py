"""Who may see and change what. Every front door that serves other people goes through `Visit`."""

from reflect.kb.access.caller import OWNER, ROLES, Caller, Forbidden, require_name
from reflect.kb.access.visit import Visit

__all__ = ["OWNER", "ROLES", "Caller", "Forbidden", "Visit", "require_name"]
