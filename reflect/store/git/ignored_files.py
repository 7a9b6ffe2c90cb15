"""Names the notes that git's ignore rules keep out of the repository without the knowledge base having asked for it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from reflect.store.git import repository, working_tree
from reflect.store.notes import layout
from reflect.store.notes.own_files import is_own_file
from reflect.text.strings import count


def warnings(root: Path, *, commits: bool) -> list[str]:
    """One for each file of rules. Where `reflect` `commits`, its own files get past the global list."""
    if repository.checkout_of(root) is None:
        return []
    notes = layout.scan(str(root))
    passed_over = {path for path in working_tree.status(root)[1] if path in notes or is_own_file(path)}
    return describe(root, working_tree.ignored(root, passed_over) if commits else passed_over)


def describe(root: Path, paths: Iterable[str]) -> list[str]:
    """Warnings about these ignored files. A `.gitignore` of the knowledge base itself may keep notes out unremarked."""
    top, by_source = repository.checkout_of(root) or root, defaultdict(list)
    paths = sorted(paths)
    # A folder that the global list ignores hides the rules within it.
    sources = working_tree.ignore_rules(root, paths) | working_tree.ignore_rules(root, paths, global_list=False)
    for path, source in sources.items():
        meant = PurePosixPath(source).name == ".gitignore" and (top / source).is_relative_to(root)
        if not meant or layout.kind_of(path) == "ledger":
            by_source[top / source].append(path)
    return [
        f"{source} makes git ignore {count(len(found), 'file')}, which no other clone gets: {', '.join(found[:5])}"
        f"{' and more' if len(found) > 5 else ''}. `git add --force` them, or change the rule"
        for source, found in by_source.items()
    ]
