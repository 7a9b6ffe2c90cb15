"""Puts reflect's hooks, MCP server and skill into each host's own settings, and takes them out again."""

from reflect.hosts.wiring.inspection import Wiring, inspect
from reflect.hosts.wiring.install import plan_install, plan_uninstall
from reflect.hosts.wiring.plan import FileEdit, Plan
from reflect.hosts.wiring.registry import HOSTS, found_hosts, skill_folders

__all__ = [
    "HOSTS",
    "FileEdit",
    "Plan",
    "Wiring",
    "found_hosts",
    "inspect",
    "plan_install",
    "plan_uninstall",
    "skill_folders",
]
