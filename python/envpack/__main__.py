"""The `envpack` command that pip installs."""

import os
import sys

from envpack._program import BUNDLED_PROGRAM


def main() -> None:
    try:
        os.execv(BUNDLED_PROGRAM, ["envpack", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"error: cannot run {BUNDLED_PROGRAM}\n  cause: {error.strerror}")


if __name__ == "__main__":
    main()
