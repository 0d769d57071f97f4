"""The `benchside` script, which an install without the `local` extra has too."""

import sys
from importlib.util import find_spec


def main() -> None:
    if not all(find_spec(name) for name in ("click", "rattler")):
        sys.exit("Error: The command line needs Benchside's `local` extra. Install it again with [local].")
    from benchside_infra import cli

    cli.main(prog_name="benchside")


if __name__ == "__main__":
    main()
