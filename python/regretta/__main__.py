"""The `regretta` command."""

import signal
import sys

from ._native import command


def main() -> int:
    """Runs the command and returns its exit code."""
    # Python's own handler would only take note of Ctrl-C until the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command(["regretta", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
