"""The entry point. A hook is dispatched before Click is imported, which would take most of its time."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    place = 0
    while arguments[place : place + 1] and arguments[place].partition("=")[0] in ("--kb", "--home"):
        place += 1 if "=" in arguments[place] else 2
    if arguments[place : place + 1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from reflect.hook import main as hook

        hook(arguments[:place] + arguments[place + 1 :])
    else:
        from reflect.cli.app import run

        run()


if __name__ == "__main__":
    main()
