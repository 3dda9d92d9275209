"""The way into the `pairgora` command."""

import sys
from pathlib import Path


def main() -> None:
    # `python -m` and PYTHONPATH=. look in the working directory first, where another project's
    # `core` would be taken for ours. Workers inherit the path.
    here, home = Path.cwd(), Path(__file__).resolve().parent.parent
    if here != home:
        sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]

    from pairgora_client import cli

    cli.main()


if __name__ == "__main__":
    main()
