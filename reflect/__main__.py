"""The entry point. A hook is dispatched before Click is imported, which would take most of its time."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    place = _place_of_command(arguments)
    if arguments[place : place + 1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from reflect.hook import main as hook

        hook(arguments[:place] + arguments[place + 1 :])
    else:
        from reflect.cli.app import run

        run()


def _place_of_command(arguments: list[str]) -> int:
    """Past the options that may come before a command's name."""
    place = 0
    while place < len(arguments) and arguments[place].partition("=")[0] in ("--kb", "--home"):
        place += 1 if "=" in arguments[place] else 2
    return place


if __name__ == "__main__":
    main()
