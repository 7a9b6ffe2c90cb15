"""Loads the shell grammar."""

import sys
from functools import cache
from importlib.machinery import PathFinder

from tree_sitter import Language


@cache
def bash() -> Language:
    """The package imports `importlib.resources` for its query files, which would take a third of the hook's time.

    So its extension module is loaded on its own, where it can be found.
    """
    package = None if "tree_sitter_bash" in sys.modules else PathFinder.find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if spec and spec.loader and (binding := spec.loader.create_module(spec)):
        spec.loader.exec_module(binding)
        return Language(binding.language())
    import tree_sitter_bash

    return Language(tree_sitter_bash.language())
